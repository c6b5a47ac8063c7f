"""Scalar code at array speed: trace one example on the engine, then replay it on whole batches.

Follow one small model through the files: `Layer(2, 3, "tanh")`, under `squared_error`.

**May we?** One trace stands for every example only if the code is pure. `purity` sees that this
model uses only the library's own code, which is pure.

**The trace.** `trace` calls the loss once. In the place of x[0], x[1] and the targets it passes
`standins`, which can be added and multiplied but have no value. The engine records its graph as
always, and we write that down with a number for each node. The 9 parameters are nodes 0 to 8:

    14 = dot(0, 1; x0, x1)    15 = 14 + node 2    16 = tanh(15)    17 = 16 - y0    ...

An `if` on a stand-in would make the graph right for some examples only, so it ends the trace: see
`not_vectorizable`. For code of the user's, `guards` hide the numbers in the Values as well.

**The calculus.** No derivative is written here. `formulas` calls `Value.tanh` on a symbol, and
notes what the method does to it: t0 = tanh(x0), and the local derivative 1 - t0 * t0.

**Groups.** `fuse` turns each dot and its bias into one longer dot. `groups` then gathers the nodes
that have the same op at the same depth. The three dots read the same x with three rows of weights,
so they are one matrix product. The three tanh nodes are one group too.

**Arrays.** `layout` gives each group an array, with a row for each node and a column for each
example. `kernels` adds each group's NumPy calls to a `call_list`, first forward and then backward:

    v1 = W1 @ x
    v2 = tanh(v1)
    ...
    d_W1 = d_v1 @ x.T

**The plan.** A `plan` holds those calls. To run a batch is to copy it into x and y, and make the
calls. `notation` and `listing` print it. `plan_cache` keeps plans until a `watch` sees the code
change. `train.evaluator` runs them, and lets the scalar engine decide if a result is not finite.
"""

from .not_vectorizable import NotVectorizable

__all__ = ["NotVectorizable"]
