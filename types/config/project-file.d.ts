import { type Posture } from "../core/permissions.js";
/** What `.errand.json` may say. */
export interface ProjectFile {
    /** Installs dependencies into a fresh copy. */
    setup?: string;
    /** Judges every run that may edit. */
    test?: string;
    /** The JUnit file, or folder of them, that `test` writes. Only for a runner that errand cannot read by itself. */
    junit?: string;
    checks?: Record<string, string>;
    /** At most `confined`. */
    posture?: Posture;
    agent?: string;
    allowCommands?: string[];
    allowHosts?: string[];
    allowEnv?: string[];
    worktreeCopy?: string[];
    mayEdit?: string[];
    mayFail?: string[];
}
