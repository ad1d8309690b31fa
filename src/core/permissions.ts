/** What an agent may do, from least to most. */
export const POSTURES = ["readonly", "supervised", "edit", "autonomous"] as const;

export type Posture = (typeof POSTURES)[number];

export function exceeds(posture: Posture, limit: Posture): boolean {
  return POSTURES.indexOf(posture) > POSTURES.indexOf(limit);
}
