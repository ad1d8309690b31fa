export interface AgentInfo {
    id: string;
    name: string;
    slug: string;
    /** The model that its preset names, if any. */
    model: string | null;
    description: string;
    installed: boolean;
    /** `gateway` for an agent on one. */
    driver: string;
    /** Its program, if that is installed. */
    path: string | null;
    /** For an agent on a gateway: whether it takes coding runs. */
    codes?: boolean | undefined;
}
export interface ModelInfo {
    agent: string;
    /** What `model` takes in a request. */
    id: string;
    name: string;
    /** What `effort` takes with it, where the agent says. */
    efforts: string[] | null;
}
/**
 * Every agent that can be asked for, installed or not, in the order of their list numbers: first those of the
 * gateway, as it last described them. It starts none of them, and makes no network call.
 */
export declare function listAgents(): Promise<AgentInfo[]>;
/** Asks an agent, or else the default one, which models it offers now. */
export declare function listModels(reference: string | undefined, attended: boolean, signal?: AbortSignal): Promise<ModelInfo[]>;
