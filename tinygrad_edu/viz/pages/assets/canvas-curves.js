// Losses against epochs. Each run has a `colour`, and `curves` for training and for held-out data.
function drawCurves(canvas, runs, lastEpoch) {
  const losses = runs.flatMap((run) => run.curves.flat().map(([, loss]) => loss));
  const [lowest, highest] = [Math.min(...losses), Math.max(...losses)];
  const floor = Math.min(...losses.filter((loss) => loss > 0));
  const isLog = lowest >= 0 && highest > 20 * floor && (lowest > 0 || runs.some((run) => run.warning));
  const scale = isLog ? (loss) => Math.log10(Math.max(loss, floor)) : Number;
  const isStart = runs.every((run) => run.curves[0].length < 2);
  const [low, high] = [isStart && !isLog ? Math.min(0, lowest) : scale(lowest), scale(highest)];
  const slack = 0.05 * (high - low) || 1;
  const range = [low - slack, high + slack];
  const upTicks = ticks(range, Math.max(3.5, canvas.clientHeight / 45), isLog ? 1 : 0).map((value) => [value, label(isLog ? 10 ** value : value, 6)]);
  const names = ["epoch", isLog ? "loss, log" : "loss"];
  const drawn = chart(canvas, { ranges: [[0, lastEpoch], range], names, upTicks, leastAcross: 1 });
  const { pen, box, x, y } = drawn;
  for (const [value] of upTicks) stroke(pen, [[box[0], y(value)], [box[0] + box[2], y(value)]], themed("--line"), 1);
  for (const run of runs) {
    run.curves.forEach((curve, isHeldOut) => {
      const line = curve.map(([epoch, loss]) => [x(epoch), y(scale(loss))]);
      if (line.length === 1) line.push([line[0][0] + 12, line[0][1]]); // or it would not show
      stroke(pen, line, run.colour, isHeldOut ? 1.5 : 2, isHeldOut ? [5, 4] : []);
    });
  }
  return drawn;
}
