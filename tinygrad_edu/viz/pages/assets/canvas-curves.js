// Losses against epochs. Each run has `curves` for training and for held-out data, a colour for each,
// and perhaps the loss of a `guess`. The axis starts at 0, so that a flat curve looks flat.
function drawCurves(canvas, runs, lastEpoch, { mayUseLog = true } = {}) {
  const lossesOf = (some) => some.flatMap((run) => run.curves.flat().map(([, loss]) => loss));
  const guess = runs.every((run) => run.guess === runs[0].guess) ? runs[0].guess : null;
  const calm = runs.filter((run) => !run.warning); // a run that blew up may leave the chart
  const starts = runs.map((run) => run.curves[0]?.[0]?.[1] ?? 0);
  const losses = [...lossesOf(calm.length ? calm : runs), ...starts, ...(guess ? [guess] : [])];
  const [lowest, highest] = [Math.min(...losses), Math.max(...losses)];
  const floor = Math.min(...losses.filter((loss) => loss > 0));
  const isLog = lowest >= 0 && highest > 20 * floor && (calm.length ? mayUseLog && lowest > 0 : highest > 100 * Math.max(...starts));
  const scale = isLog ? (loss) => Math.log10(Math.max(loss, floor)) : Number;
  const [low, high] = [isLog ? scale(lowest) : Math.min(0, lowest), scale(highest)];
  const slack = 0.05 * (high - low) || 1;
  const range = [isLog || low < 0 ? low - slack : 0, high + 2 * slack];;
  const upTicks = ticks(range, Math.max(3.5, canvas.clientHeight / 45), isLog ? 1 : 0).map((value) => [value, label(isLog ? 10 ** value : value, 6)]);
  const names = ["epoch", isLog ? "loss, log" : "loss"];
  const drawn = chart(canvas, { ranges: [[0, lastEpoch], range], names, upTicks, leastAcross: 1, mark: guess && [scale(guess), "guessing"] });
  const { pen, box, x, y } = drawn;
  const across = (value) => [[box[0], y(value)], [box[0] + box[2], y(value)]];
  for (const [value] of upTicks) stroke(pen, across(value), themed("--line"), 1);
  if (guess) stroke(pen, across(scale(guess)), themed("--soft"), 1.5, [1.5, 3]);
  for (const run of runs) {
    run.curves.forEach((curve, isHeldOut) => {
      const line = curve.map(([epoch, loss]) => [x(epoch), Math.max(-1e4, y(scale(loss)))]);
      if (line.length === 1) line.push([line[0][0] + 12, line[0][1]]); // or it would not show
      stroke(pen, line, (isHeldOut && run.heldOutColour) || run.colour, 2, isHeldOut ? [5, 4] : []);
    });
  }
  return drawn;
}
