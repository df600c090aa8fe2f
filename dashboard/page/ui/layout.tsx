import type { ComponentChildren, VNode } from 'preact';
import { type FileProblem, problemText } from '../../../src/core/client-entries.ts';
import { Icon } from '../base/icon.tsx';
import type { ReadState } from '../data/use-read.ts';
import { BAD, type Look, WARN } from './badge.tsx';
import { Spinner } from './button.tsx';

export { Scroller } from '../base/scroller.tsx';

interface Parent {
  children?: ComponentChildren;
}

/** `children` are the page's main actions. */
export function PageHead(props: Parent & { title: string; look?: Look; lead?: ComponentChildren }): VNode {
  const { title, look, lead, children } = props;
  return (
    <div class="spread page-head">
      {look && (
        <span class={`emblem ${look.tone}`}>
          <Icon name={look.icon} />
        </span>
      )}
      <div class="titles">
        <h1>{title}</h1>
        {lead && <p class="lead">{lead}</p>}
      </div>
      {children && <div class="spread">{children}</div>}
    </div>
  );
}

export function Panel({ title, tools, children }: Parent & { title: string; tools?: ComponentChildren }): VNode {
  return (
    <section class="panel">
      <div class="spread panel-head">
        <h2>{title}</h2>
        {tools && <div class="spread">{tools}</div>}
      </div>
      {children}
    </section>
  );
}

export function Empty({ children }: Parent): VNode {
  return <p class="empty">{children}</p>;
}

export function Note({ look, children }: Parent & { look: Look }): VNode {
  return (
    <div class={`note ${look.tone}`}>
      <Icon name={look.icon} />
      <div>{children}</div>
    </div>
  );
}

export function Notes({ look, texts }: { look: Look; texts: readonly string[] }): VNode[] {
  return texts.map((text) => (
    <Note key={text} look={look}>
      {text}
    </Note>
  ));
}

export function FileProblems({ problems }: { problems: readonly FileProblem[] }): VNode {
  const texts = problems.map(problemText);
  return <Notes look={WARN} texts={texts} />;
}

export function ColumnHeads({ titles, kind }: { titles: readonly string[]; kind: string }): VNode[] {
  return titles.map((title) => (
    <th key={title} class={kind}>
      {title}
    </th>
  ));
}

/** Pairs of a term and its value. Those without a value are left out. */
export function Facts({ of, kind }: { of: Record<string, ComponentChildren>; kind?: 'figures' }): VNode {
  const given = Object.entries(of).filter(([, value]) => value);
  return (
    <dl class={kind ?? 'facts'}>
      {given.map(([term, value]) => (
        <div key={term}>
          <dt>{term}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Loaded<T>(props: { reading: ReadState<T>; children(data: T): ComponentChildren }): VNode {
  const { data, error } = props.reading;
  return (
    <>
      {error && <Note look={BAD}>{error}</Note>}
      {data !== undefined && props.children(data)}
      {data === undefined && !error && (
        <p class="empty loading">
          <Spinner /> Loading…
        </p>
      )}
    </>
  );
}
