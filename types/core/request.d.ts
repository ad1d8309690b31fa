import { type Posture } from "./permissions.js";
/** How work is proved. */
export interface ProofOptions {
    /** The command that judges the work, in clean copies. Default: the project file's, where the run may edit. False for none. */
    test?: string | false;
    /** Globs of the tests and harness files that this task may change or delete. */
    mayEdit?: string[];
    /** Names of tests that failed before the change, and may go on failing. */
    mayFail?: string[];
    /** The verdict `changed` fails too. */
    keepTests?: boolean;
    /** A folder outside the workspace, whose files are laid over a clean copy for the proof alone. */
    holdout?: string;
}
/** One task for one agent. In a session, whatever is left out stays as it was in the last run. */
export interface RunRequest extends ProofOptions {
    /** Sent to the agent as text, at most 8 MB. */
    prompt: string;
    /** An agent's id or name. Default: config `agent`, else the only one installed. */
    agent?: string;
    /** Default: config `posture`, else `edit`. */
    posture?: Posture;
    /** Under `edit`, a single command that starts with one of these may run. Added to config `allowCommands`. */
    allowCommands?: string[];
    /** Under `confined`, these may be reached: `example.com`, `*.example.com` or `HOST:PORT`. Added to config `allowHosts`. */
    allowHosts?: string[];
    /** Under `confined`, these variables are passed although they hold secrets. Added to config `allowEnv`. */
    allowEnv?: string[];
    model?: string;
    effort?: string;
    /** The workspace. Default: the current folder. */
    cwd?: string;
    /** More folders that count as the workspace. */
    addDirs?: string[];
    /** Paths of text files and images to send with the prompt. */
    attachments?: string[];
    /** Default: 30 minutes. */
    timeoutMs?: number;
    /** The earliest of this, the timeout, `DEADLINE_EPOCH` and a parent run's deadline applies. */
    deadline?: Date;
    /** Stops the run once its input and output tokens pass this. Cached input is not counted. */
    maxTokens?: number;
    /** A JSON Schema that the answer must pass; the value is returned in `structured`. */
    schema?: Record<string, unknown>;
    /** Continues the session with this name or id, or starts one under this name. */
    session?: string;
    /** Continues a conversation by the agent's own id. */
    conversation?: string;
    /** Works in a private git worktree that starts from the user's tree as it is now. It holds for the whole session. */
    worktree?: boolean;
    /** The OS confines writes to the workspace. Where it cannot, the run is `not_run`. */
    sandbox?: boolean;
    /** Shell commands, or names from config `checks`, that errand runs after the turn. The run passes only if they all do. */
    checks?: string[];
    /** How many times a failed check or proof goes back to the agent. */
    fix?: number;
    /** Turns on the agent's own sandbox for commands. An agent without one is `not_run`. */
    agentSandbox?: boolean;
    /** The agent's whole environment. Default: this process's. */
    env?: Record<string, string | undefined>;
    /** A person is watching and will answer approvals, so `edit` asks about a command instead of refusing it. */
    attended?: boolean;
    /** For a prompt that is not trusted: the agent can only answer. The run ends if this process does. */
    sealed?: Seal;
}
/** All that a sealed agent is given, besides the prompt and the model. */
export interface Seal {
    /** Its system prompt. */
    instructions: string;
    provider: {
        api: "anthropic" | "openai";
        /** As that provider's SDK takes it: with `/v1` for openai, and without for anthropic. */
        baseUrl: string;
        key: string;
    };
}
