const RELATIVE_PATH = /^\.{1,2}(?:$|[\\/])|^[\w-][\w./\\-]*\.(?:jsonl?|ya?ml|toml|db|sqlite3?|duckdb|txt|csv|log|md)$/;

/** Whether a word is a relative path even where nothing has that name yet: by its leading dot, or a data file's extension. */
export const readsAsRelativePath = (word: string): boolean => RELATIVE_PATH.test(word);
