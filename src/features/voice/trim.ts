import { loudnessOf, type Pcm } from "../media/wav.ts";

const FRAMES_A_SECOND = 50;
/** Longer than the click of the key that starts or stops a recording. */
const SHORTEST_SOUND = 4;
/** Words begin and end more softly than any threshold. */
const MARGIN = 15;
const THRESHOLD = { least: 0.003, most: 0.02, overNoise: 3 };

/** A recording without the silence at its ends, or undefined if it is all silence. Pauses inside it stay. */
export function trimmed(pcm: Pcm): Pcm | undefined {
  const size = Math.ceil(pcm.rate / FRAMES_A_SECOND) * pcm.channels * 2;
  const levels = Array.from({ length: Math.floor(pcm.samples.length / size) }, (_, frame) =>
    loudnessOf(pcm.samples.subarray(frame * size, (frame + 1) * size)),
  );
  const noise = levels.toSorted((a, b) => a - b)[Math.floor(levels.length / 10)] ?? 0;
  const threshold = Math.min(THRESHOLD.most, Math.max(THRESHOLD.least, noise * THRESHOLD.overNoise));
  const startsSound = (_: number, frame: number): boolean =>
    levels.slice(frame, frame + SHORTEST_SOUND).filter((level) => level > threshold).length === SHORTEST_SOUND;
  const first = levels.findIndex(startsSound);
  if (first < 0) return undefined;
  const end = levels.findLastIndex(startsSound) + SHORTEST_SOUND;
  return { ...pcm, samples: pcm.samples.subarray(Math.max(0, first - MARGIN) * size, (end + MARGIN) * size) };
}
