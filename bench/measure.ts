/** The median milliseconds of each contender. Every round runs them all, in a new order, so drift hits them alike. */
export async function interleave(rounds, contenders) {
  const names = Object.keys(contenders);
  const times = Object.fromEntries(names.map((name) => [name, []]));
  // Round -1 fills caches, and is not counted.
  for (let round = -1; round < rounds; round++) {
    const shift = (round + 1) % names.length;
    for (const name of [...names.slice(shift), ...names.slice(0, shift)]) {
      const start = performance.now();
      await contenders[name]();
      if (round >= 0) times[name].push(performance.now() - start);
    }
  }
  return Object.fromEntries(names.map((name) => [name, times[name].sort((a, b) => a - b)[Math.floor(rounds / 2)]]));
}

/** Prints times, then ratios as `[name, ratio, target]`. A missed target sets the exit code. */
export function report(ms, ratios) {
  for (const [name, time] of Object.entries(ms)) console.log(`${name.padEnd(58)}${time.toFixed(0).padStart(6)} ms`);
  console.log();
  for (const [name, ratio, target] of ratios) {
    const verdict = target ? `  target ${target.toFixed(2)}: ${ratio <= target ? "met" : "MISSED"}` : "";
    console.log(`${name.padEnd(58)}${ratio.toFixed(2).padStart(6)} ×${verdict}`);
    if (ratio > target) process.exitCode = 1;
  }
}
