/** What a host's config holds under errand's name. */
export interface Entry {
  /** The argv that it starts; empty if it is not a local program. */
  launch: string[];
  /** The variables that it passes on by name, in a host that passes on no others. */
  forwards: string[];
}

/** A host's user-level list of MCP servers. */
export interface Registry {
  file: string;
  /** Changes nothing, and throws if the config is broken. */
  read(): Promise<Entry | undefined>;
  /** Whether the person has switched the server off. */
  isOff(): Promise<boolean>;
  add(entry: Entry): Promise<void>;
  /** Keeps whatever else the person has put in the entry. */
  update(entry: Entry): Promise<void>;
  remove(): Promise<void>;
}
