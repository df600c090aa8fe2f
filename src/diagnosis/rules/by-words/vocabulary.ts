import { phrases } from '../../phrases.ts';

// What can be wrong with a thing, as `wordsOf` puts it: there, every "failed to" and "couldn't" is "cannot".
export const ABSENT = phrases()`
  not (?:be )?(?:found|located|present|exist)  |  missing  |  no such  |  non-?existent
  cannot (?:be found|find|locate)  |  no (?:\S+ ){1,3}found`.source;
export const UNSET = phrases()`
  ${ABSENT}  |  not (?:been )?(?:set|defined|provided|configured|specified|given)  |  (?<!not )required  |  requires
  unset  |  undefined  |  empty  |  must (?:be|specify|provide|set)  |  needs?  |  please (?:set|provide)
  no (?:\S+ ){1,3}(?:configured|provided|specified|given|set)`.source;
export const WRONG = phrases()`
  invalid  |  not (?:an? )?(?:valid|supported|allowed|recogni[sz]ed|match)  |  malformed  |  incorrect  |  wrong
  bad  |  unsupported  |  mismatch  |  incompatible`.source;
export const ANY_TROUBLE = phrases()`
  ${UNSET}  |  ${WRONG}  |  (?<!=)error  |  exception  |  fatal  |  fail\w*  |  cannot  |  no longer  |  must
  expect\w*  |  please  |  denied  |  too (?:few|many)`.source;

/** An error of this kind is a bug, whatever words are in its message. */
export const PROGRAMMING_FAULT =
  /\b(?:Type|Reference|Range|Syntax|Attribute|Name|Key|Index|Assertion|Recursion)Error|NullPointer|NullReference|runtime error: /;

/** A sort of thing and what is wrong with it, close together on one line and in either order. */
export function near(things: string, troubles: string, distance = 40): RegExp {
  const [thing, trouble] = [things, troubles].map((words) => `(?<!\\w)(?:${words})(?!\\w)`);
  return new RegExp(`${thing}.{0,${distance}}${trouble}|${trouble}.{0,${distance}}${thing}`, 'i');
}
