/** 16-bit little-endian samples. */
export interface Pcm {
  samples: Buffer;
  rate: number;
  channels: number;
}

export function wavOf({ samples, rate, channels }: Pcm): Buffer {
  const header = Buffer.alloc(44);
  header.write("RIFF");
  header.writeUInt32LE(36 + samples.length, 4);
  header.write("WAVEfmt ", 8);
  header.writeUInt32LE(16, 16);
  header.writeUInt16LE(1, 20);
  header.writeUInt16LE(channels, 22);
  header.writeUInt32LE(rate, 24);
  header.writeUInt32LE(rate * channels * 2, 28);
  header.writeUInt16LE(channels * 2, 32);
  header.writeUInt16LE(16, 34);
  header.write("data", 36);
  header.writeUInt32LE(samples.length, 40);
  return Buffer.concat([header, samples]);
}

/** The samples of a WAV file, if they are plain 16-bit ones. */
export function pcmOf(wav: Buffer): Pcm | undefined {
  if (wav.toString("latin1", 8, 12) !== "WAVE") return undefined;
  let format: Omit<Pcm, "samples"> | undefined;
  for (let at = 12; at + 8 <= wav.length; ) {
    const [name, size] = [wav.toString("latin1", at, at + 4), wav.readUInt32LE(at + 4)];
    const chunk = wav.subarray(at + 8, at + 8 + size);
    if (name === "data") return format?.rate && format.channels ? { ...format, samples: chunk } : undefined;
    if (name === "fmt " && chunk.length >= 16 && chunk.readUInt16LE(0) === 1 && chunk.readUInt16LE(14) === 16)
      format = { channels: chunk.readUInt16LE(2), rate: chunk.readUInt32LE(4) };
    at += 8 + size + (size % 2);
  }
  return undefined;
}

/** The root mean square of some samples, from 0 to 1. */
export function loudnessOf(samples: Buffer): number {
  let sum = 0;
  for (let at = 0; at + 2 <= samples.length; at += 2) sum += samples.readInt16LE(at) ** 2;
  return Math.sqrt(sum / Math.max(1, samples.length / 2)) / 2 ** 15;
}

/** Cuts sound into clips of at most `seconds`, each at the quietest moment of its last third, to spare the words. */
export function clipsOf(pcm: Pcm, seconds: number): Pcm[] {
  const frame = pcm.channels * 2;
  const tenth = Math.ceil(pcm.rate / 10) * frame;
  const longest = tenth * seconds * 10;
  const clips: Pcm[] = [];
  let rest = pcm.samples;
  while (rest.length > longest) {
    let quietest = { at: longest, loudness: Number.POSITIVE_INFINITY };
    for (let at = longest - tenth; at >= (longest * 2) / 3; at -= tenth) {
      const loudness = loudnessOf(rest.subarray(at - tenth, at + tenth));
      if (loudness < quietest.loudness) quietest = { at, loudness };
    }
    clips.push({ ...pcm, samples: rest.subarray(0, quietest.at) });
    rest = rest.subarray(quietest.at);
  }
  return [...clips, { ...pcm, samples: rest }];
}
