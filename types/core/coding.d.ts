import type { Receipt } from "./receipt.js";
/** A run as its client asks for it. It has no word on the model, the hosts or the environment. */
export interface CodingRequest {
    posture: "confined" | "readonly";
    /** The git trees that its session began with, and that it starts from. */
    base: string;
    tip: string;
    /** Its folder, from the top of the tree. */
    cwd: string;
    setup?: string | undefined;
    test?: CodingTest | undefined;
    checks: string[];
    fix?: number | undefined;
    schema?: Record<string, unknown> | undefined;
    maxTokens?: number | undefined;
    attachments: {
        name: string;
        base64: string;
    }[];
}
export interface CodingTest {
    command: string;
    cwd: string;
    junit?: string | undefined;
    mayEdit: string[];
    mayFail: string[];
    keepTests: boolean;
}
/** What a coding run brings back. */
export interface CodingResult extends Pick<Receipt, "outcome" | "error" | "answer" | "structured" | "exit" | "proof"> {
    /** The tree that it left, and a git bundle of what is new in that. Null if it changed nothing. */
    change: {
        tree: string;
        base64: string;
    } | null;
    /** The ends of the logs of its set-up, checks and proof, by name. */
    logs: Record<string, string>;
}
