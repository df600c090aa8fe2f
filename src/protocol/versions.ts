export const LATEST_HANDSHAKE_VERSION = '2025-11-25';

/** The revisions that begin with `initialize`, newest first. */
export const HANDSHAKE_VERSIONS = [LATEST_HANDSHAKE_VERSION, '2025-06-18', '2025-03-26', '2024-11-05', '2024-10-07'];

export const STATELESS_VERSION = '2026-07-28';
