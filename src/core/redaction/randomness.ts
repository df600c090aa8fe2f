// Tells generated text from text that a person chose, by how hard it is to read.

/** The letters that follow each of a to z in 99 of 100 pairs in English technical words. */
const FOLLOWERS = `
  bcdfgijklmnprstuvwxy aeijlorstuy acehiklorstuy abdegilorsuy abcdefghijlmnopqrstuvwxy aefilortuy aeghilmnorsu aeimortuy
  abcdefgklmnoprstvxz eos aefins adefiklopstuvy abeilmopsu acdefghiklnopstuvy abcdefgijklmnoprstuvwx adehilmoprstu lu
  abcdefgiklmnoprstuvwy acdefhiklmopqstuwy acdefhiloprstuwy abcdefgilmnoprst aeio aehilnors aceipt ceilmnopstw aei`
  .trim()
  .split(/\s+/);

const PIECE = /\d+|[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g;
export const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;
const LICENCE_KEY = /^(?=.*\d)(?=.*[A-Z])(?:[A-Z\d]{4}(?:-[A-Z\d]{4}){3,}|[A-Z\d]{5}(?:-[A-Z\d]{5}){2,})$/;
const MIN_RANDOM_LENGTH = 8;

export function rarePairs(word: string): number {
  const letters = word.toLowerCase();
  let count = 0;
  for (let at = 1; at < letters.length; at++) {
    if (!FOLLOWERS[letters.charCodeAt(at - 1) - 97]?.includes(letters.charAt(at))) count++;
  }
  return count;
}

/** How often a reader stumbles in a run of letters and digits: at a rare pair, a stray letter or a digit among letters. */
function stumbles(run: string): number {
  const pieces = run.match(PIECE) ?? [];
  let count = 0;
  for (const [index, piece] of pieces.entries()) {
    if (/\d/.test(piece)) count += index > 0 && index < pieces.length - 1 ? 1 : 0;
    else count += rarePairs(piece) + (piece.length <= 2 && pieces.length > 1 ? 1 : 0);
  }
  return count;
}

function isRandomRun(run: string): boolean {
  if (run.length < MIN_RANDOM_LENGTH) return false;
  if (/^\d+$/.test(run)) return run.length > 20;
  if (/^[\da-f]+$/i.test(run) && (run.length >= 16 || (run.length >= 10 && /\d/.test(run)))) return true;
  return stumbles(run) >= Math.max(4, Math.min(run.length / 4, 8));
}

/** Whether any part of the text looks generated, as a key, a hash or a UUID does. */
export function looksRandom(text: string): boolean {
  if (text.length < MIN_RANDOM_LENGTH) return false;
  const runs = text.match(/[A-Za-z0-9]+/g) ?? [];
  if (runs.some(isRandomRun) || UUID.test(text) || LICENCE_KEY.test(text)) return true;
  // A key may come in short groups.
  const length = runs.join('').length;
  return length >= 16 && runs.reduce((sum, run) => sum + stumbles(run), 0) >= Math.max(7, length / 3);
}

/** Whether it has the mix of cases, digits and signs that people are asked for in a password. */
function looksLikePassword(text: string): boolean {
  const isMixed = (run: string): boolean => /[a-z]/.test(run) && /[A-Z]/.test(run) && /\d/.test(run);
  if (text.match(/[A-Za-z0-9]{8,}/g)?.some(isMixed)) return true;
  return (
    /^[\w!@#$%^&*+?.-]{8,}$/.test(text) &&
    /[!#$%^&]/.test(text) &&
    (/[a-z][A-Z]/.test(text) || /^(?=.*\d).*[A-Za-z]{2}/.test(text))
  );
}

export const isOpaque = (text: string): boolean => looksRandom(text) || looksLikePassword(text);
