import type { Diagnosis } from '../../core/diagnosis.ts';
import type { ParsedLog } from '../log/parsed-log.ts';
import { applyRules } from '../rule.ts';
import { HTTP_RULES } from '../rules/http.ts';
import { plainDiagnosis, quoted } from '../verdict.ts';

/** What a remote server's HTTP reply says. */
export function byReply(log: ParsedLog): Diagnosis | undefined {
  const { httpStatus, httpHeaders = {}, httpBody = '' } = log;
  if (httpStatus === undefined) return undefined;
  const headers = ['www-authenticate', 'retry-after', 'location', 'content-type'].flatMap((name) =>
    httpHeaders[name] ? [`${name}: ${httpHeaders[name].slice(0, 1000)}`] : [],
  );
  const body = httpBody.slice(0, 1000).trim();
  const lines = [`HTTP ${httpStatus}`, ...headers, body];
  const said = body && !/^<(?:!doctype|html)/i.test(body) ? ` It said ${quoted(body)}.` : '';
  // Only a refusal's body adds to its status, and even that may quote the status of another service.
  const telling = [400, 401, 403, 404].includes(httpStatus) ? body.replace(/\b[45]\d\d\b/g, '') : '';
  const entry = { lines: [...lines.slice(0, -1), telling], whole: lines, hasStack: false };
  const match = applyRules(HTTP_RULES, entry, log);
  if (match) {
    const { cause, transient } = match.rule;
    const permanent = !transient && !(cause === 'protocol-error' && log.phase === 'running');
    const summary = [match.summary + said, log.loginProblem].filter(Boolean).join(' ');
    return { cause, permanent, summary, fix: match.fix, evidence: lines };
  }
  const summary = `The server answered with HTTP ${httpStatus} and no MCP reply.${said}`;
  const fix = 'Check that the URL is the MCP endpoint and not a web page or a sign-in portal, and check the transport.';
  return plainDiagnosis('protocol-error', summary, fix, lines);
}
