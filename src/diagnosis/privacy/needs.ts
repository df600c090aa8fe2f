// What needs a privacy grant on macOS.
import { phrases } from '../phrases.ts';

const HOME = /~|\/Users\/[^/\n]{1,100}/;
const IN_HOME = phrases()`
  Desktop  |  Documents  |  Downloads  |  \.Trash  |  Pictures\/[^/\n]{1,100}\.photoslibrary
  Library\/(?:Mobile Documents|CloudStorage|(?:Group )?Containers|Mail|Messages|Safari|Calendars|Reminders|Cookies)
  Library\/Application Support\/(?:AddressBook|CallHistoryDB|Knowledge)`;

/** The start of a path that macOS guards, in a word or a line of text. */
export const PROTECTED_PATH = phrases()`${HOME}\/${IN_HOME}(?![\w.-])  |  (?<![\w/])\/Volumes\/[^/\s]`;

/** Words by which servers that drive a Mac's apps, screen or private data are named. */
const KINDS = phrases('i')`
  apple(?:script)?  |  osascript  |  jxa  |  mac(?:os)?  |  i(?:messages?|cal|mcp|term2?|photo)  |  airmcp  |  eventkit
  reminders  |  safari  |  siri  |  shortcuts  |  things3?  |  omnifocus  |  devonthink  |  bear  |  xcode  |  mcpbridge
  peekaboo  |  screenpipe  |  (?:computer|desktop)[-_ ](?:use|control|commander|automation)`;
const NAMED_KIND = new RegExp(`(?<![a-z\\d])(?:${KINDS.source})(?![a-z\\d])`, 'i');

/** Whether a word of a server's name or command marks it as one of those kinds. */
export function isKindWithGrants(words: readonly string[]): boolean {
  // A user's own name, an application's folder or an address says nothing of the server.
  const telling = words.map((word) => word.replace(/\/Users\/[^/]*|\/Contents\/MacOS\/|\w+:\/\/\S*/g, ' '));
  return NAMED_KIND.test(telling.join(' '));
}
