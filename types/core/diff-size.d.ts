export interface DiffSize {
    files: number;
    /** Lines, where they are known. */
    added: number;
    removed: number;
}
