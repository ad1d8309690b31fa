import { type ProjectFile } from "../config/project-file.js";
import { type Where } from "./options.js";
/** A repository's `.errand.json`. */
export interface ProjectInfo {
    path: string;
    /** Its text, and what that says. */
    content: string;
    settings: ProjectFile;
    /** Whether runs obey it. */
    trusted: boolean;
}
export interface Initialised extends ProjectInfo {
    /** The tools that were found, such as `npm` or `uv`. */
    stacks: string[];
    warnings: string[];
}
export interface Confirming<Shown> extends Where {
    /** Is shown the file first. Unless it returns true, nothing is written or trusted. */
    confirm?(shown: Shown): boolean | Promise<boolean>;
}
/** Writes a project file for the stack that it finds, and trusts it. It runs none of the project's code. */
export declare function init(options?: Confirming<Initialised>): Promise<Initialised>;
/** Has runs obey the project file, for as long as it stays exactly as it is now. */
export declare function trust(options?: Confirming<ProjectInfo>): Promise<ProjectInfo>;
/** Has runs ignore the project file again. */
export declare function revokeTrust(where?: Where): Promise<Pick<ProjectInfo, "path" | "trusted">>;
