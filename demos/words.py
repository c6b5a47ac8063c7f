"""A character-level transformer learns to make up words. Name a text file to use its words."""

import random
import re
from collections import Counter
from pydoc_data.topics import topics

from _slides import FILES, save, slide
from _transformer import Transformer, word_loss

from tinygrad_edu import softmax
from tinygrad_edu.optim import Adam
from tinygrad_edu.train import fit
from tinygrad_edu.viz import plot_loss

LONGEST, MOST_WORDS = 10, 3000
text = FILES[0].read_text(encoding="utf-8-sig") if FILES else " ".join(topics.values())
found = Counter(re.findall(r"[^\W\d_]+", text.lower()))
words = [word for word, _ in found.most_common() if 3 <= len(word) <= LONGEST][:MOST_WORDS]
if len(words) < 20:
    raise SystemExit(f"expected at least 20 words of 3 to {LONGEST} letters, found {len(words)}")
random.seed(0)
random.shuffle(words)

alphabet = ["", *sorted(set("".join(words)))]  # 0 starts and ends a word
spelt = [[alphabet.index(letter) for letter in word] for word in words]
X, y, held = [[0, *word] for word in spelt], [[*word, 0] for word in spelt], len(words) // 10

model = Transformer(len(alphabet), LONGEST + 1)
history = fit(
    model,
    X[held:],
    y[held:],
    loss=word_loss,
    optimizer=Adam(model.parameters(), lr=0.01),
    epochs=20,
    validation=(X[:held], y[:held]),
    patience=4,
)


def make_up():
    word = [0]
    while len(word) <= LONGEST:
        chances = [p.data for p in softmax(z / 0.7 for z in model(word)[-1])]
        word += random.choices(range(len(alphabet)), chances)
        if word[-1] == 0:
            break
    return "".join(alphabet[letter] for letter in word)


made = [word for word in (make_up() for _ in range(24)) if len(word) > 3 and word not in found][:12]
print(f"{len(words):,} words; held-out loss {min(history.val_loss):.2f} for each letter")
print("Made up:", *made)

left, right = panels = slide(f"A transformer of {len(model.parameters()):,} weights", 2)
plot_loss(history, ax=left)
right.set_title("Words that are not in the text")
right.axis("off")
for i, word in enumerate(made):
    right.text(0.28 + 0.44 * (i % 2), 0.88 - 0.16 * (i // 2), word, size=20, ha="center")
save(panels)
