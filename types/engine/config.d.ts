import * as z from "zod/mini";
import { type Fields } from "../core/json.js";
declare const duration: () => z.ZodMiniUnion<readonly [z.ZodMiniString<string>, z.ZodMiniNumber<number>]>;
/** Each setting's schema is made only if a config has it: every command would wait for all thirty. */
declare const SHAPE: {
    agyTimeoutMs: () => z.ZodMiniInt;
    geminiApiKey: () => z.ZodMiniString<string>;
    enne2ApiKey: () => z.ZodMiniString<string>;
    geminiModel: () => z.ZodMiniString<string>;
    geminiImageModel: () => z.ZodMiniString<string>;
    sttBackend: () => z.ZodMiniEnum<{
        enne2: "enne2";
        gemini: "gemini";
        openai: "openai";
    }>;
    sttUrl: () => z.ZodMiniString<string>;
    sttModel: () => z.ZodMiniString<string>;
    sttMaxDuration: () => z.ZodMiniInt;
    ttsBackend: () => z.ZodMiniEnum<{
        enne2: "enne2";
        gemini: "gemini";
        openai: "openai";
    }>;
    ttsUrl: () => z.ZodMiniString<string>;
    ttsModel: () => z.ZodMiniString<string>;
    ttsVoice: () => z.ZodMiniString<string>;
    ttsNotify: () => z.ZodMiniBoolean<boolean>;
    contextInject: () => z.ZodMiniBoolean<boolean>;
    contextTokens: () => z.ZodMiniInt;
    memoryTurns: () => z.ZodMiniInt;
    webSearch: () => z.ZodMiniEnum<{
        auto: "auto";
        off: "off";
        on: "on";
    }>;
    vocalPlanningMode: () => z.ZodMiniBoolean<boolean>;
    agent: () => z.ZodMiniString<string>;
    posture: () => z.ZodMiniEnum<{
        autonomous: "autonomous";
        edit: "edit";
        readonly: "readonly";
        supervised: "supervised";
    }>;
    allowCommands: () => z.ZodMiniArray<z.ZodMiniString<string>>;
    keepWarm: typeof duration;
    keepLogs: typeof duration;
    stopGrace: typeof duration;
    checks: () => z.ZodMiniRecord<z.ZodMiniString<string>, z.ZodMiniString<string>>;
    worktreeCopy: () => z.ZodMiniArray<z.ZodMiniString<string>>;
    agents: () => z.ZodMiniRecord<z.ZodMiniString<string>, z.ZodMiniObject<{
        driver: z.ZodMiniOptional<z.ZodMiniEnum<{
            acp: "acp";
            agy: "agy";
            claude: "claude";
            codex: "codex";
            opencode: "opencode";
            pi: "pi";
            service: "service";
        }>>;
        command: z.ZodMiniOptional<z.ZodMiniArray<z.ZodMiniString<string>>>;
        state: z.ZodMiniOptional<z.ZodMiniArray<z.ZodMiniString<string>>>;
        model: z.ZodMiniOptional<z.ZodMiniString<string>>;
        effort: z.ZodMiniOptional<z.ZodMiniString<string>>;
        instructions: z.ZodMiniOptional<z.ZodMiniString<string>>;
        description: z.ZodMiniOptional<z.ZodMiniString<string>>;
    }, z.core.$strict>>;
    agyBin: () => z.ZodMiniString<string>;
    agyDefaultModel: () => z.ZodMiniString<string>;
};
export type ConfigFile = {
    [Key in keyof typeof SHAPE]?: z.infer<ReturnType<(typeof SHAPE)[Key]>>;
};
export type ConfigKey = keyof ConfigFile;
export type Config = ConfigFile & {
    [Key in keyof typeof DEFAULTS]: NonNullable<ConfigFile[Key]>;
};
export declare const CONFIG_KEYS: ConfigKey[];
export declare const DEFAULTS: {
    agyTimeoutMs: 180000;
    geminiModel: "gemini-3.8-flash";
    geminiImageModel: "gemini-nano-banana-2.1";
    sttBackend: "gemini";
    sttModel: "gemma4:E4B";
    sttMaxDuration: 120;
    ttsBackend: "gemini";
    ttsNotify: true;
    contextInject: true;
    contextTokens: 1500;
    memoryTurns: 8;
    webSearch: "auto";
    vocalPlanningMode: true;
    posture: "edit";
    allowCommands: never[];
    keepWarm: string;
    keepLogs: string;
    stopGrace: string;
    checks: {};
    worktreeCopy: never[];
    agents: {};
    agyBin: string;
};
/** The keys that users of the agy-pi extension know, and that its `/agy:config` manages. */
export declare const AGY_PI_KEYS: ConfigKey[];
type Variables = Partial<Record<ConfigKey, string>>;
/** The variables that outrank the file. */
export declare const VARIABLES: Variables;
/** The defaults, under the user's file, under the environment. No file in a repository is ever read. */
export declare function loadConfig(variables?: Partial<Record<"agent" | "agents" | "agyBin" | "agyDefaultModel" | "agyTimeoutMs" | "allowCommands" | "checks" | "contextInject" | "contextTokens" | "enne2ApiKey" | "geminiApiKey" | "geminiImageModel" | "geminiModel" | "keepLogs" | "keepWarm" | "memoryTurns" | "posture" | "stopGrace" | "sttBackend" | "sttMaxDuration" | "sttModel" | "sttUrl" | "ttsBackend" | "ttsModel" | "ttsNotify" | "ttsUrl" | "ttsVoice" | "vocalPlanningMode" | "webSearch" | "worktreeCopy", string>>): Config;
/** Like `loadConfig`, with all that the media settings are read from. */
export declare function loadWholeConfig(): Config;
/** Changes the file, if all of it is then valid. */
export declare function updateConfigFile(change: (content: Fields) => Fields): Promise<void>;
/** The value of a setting as a person types it. Lists and objects are JSON; one allowed command needs no brackets. */
export declare function typedSetting(path: readonly string[], value: string): unknown;
export declare function validConfig(value: unknown, source: string): ConfigFile;
export declare function milliseconds(value: string | number): number;
export {};
