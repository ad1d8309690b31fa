/** What the operator chooses for a server. */
export interface Settings {
  /** Where users reach it, with no slash at the end. */
  url: string;
  /** Whether anyone who reaches it may make an account. */
  signUp: boolean;
  oidc?: { issuer: string; clientId: string; clientSecret: string } | undefined;
  asksPerMinute: number;
  /** Queued or running, at one time. */
  runsPerUser: number;
  /** The bytes of an ask's body. */
  largestAsk: number;
  /** The bytes of what a coding run uploads, and of the change that it brings back. */
  largestUpload: number;
  /** How long an upload is kept. */
  uploadDays: number;
}
