import type { ComponentChildren, VNode } from 'preact';
import { useId } from 'preact/hooks';
import { Button } from '../ui/button.tsx';
import { Output } from '../ui/text.tsx';
import { type Faults, type FieldDraft, pathTo, valueIfEmpty } from './draft.ts';
import { isConstant, labelOf, type Property, type Shape } from './shape.ts';

interface FieldProps<Of extends Shape = Shape> {
  name: string;
  shape: Of;
  isRequired: boolean;
  draft: FieldDraft | undefined;
  onChange(draft: FieldDraft): void;
  path: string;
  faults: Faults;
}

type ShapeOf<Kind extends Shape['kind']> = Shape & { kind: Kind };

function typeOf(shape: Shape): string {
  if (shape.kind === 'text') return shape.format ?? 'text';
  if (shape.kind === 'json') return 'JSON';
  if (shape.kind === 'list') return 'list';
  if (shape.kind !== 'number') return '';
  const { isInteger, minimum, maximum } = shape;
  const range = [minimum !== undefined && `from ${minimum}`, maximum !== undefined && `up to ${maximum}`];
  return [isInteger ? 'whole number' : 'number', ...range].filter(Boolean).join(' ');
}

/** An object is best known by the constant that tells it from the other variants. */
function variantName(variant: Shape): string {
  if (variant.kind === 'choice') return variant.options.map(({ label }) => label).join(' or ');
  if (variant.kind !== 'object') return variant.title ?? typeOf(variant);
  const constants = variant.properties.flatMap(({ shape }) => (isConstant(shape) ? variantName(shape) : []));
  return constants[0] ?? variant.title ?? (variant.properties.map(({ name }) => name).join(', ') || 'empty object');
}

function ifEmpty({ shape, isRequired }: FieldProps): string | undefined {
  const value = isRequired ? valueIfEmpty(shape) : shape.fallback;
  return value === undefined ? undefined : `Default: ${labelOf(value)}`;
}

function Title({ name, shape, isRequired }: FieldProps): VNode {
  const isGroup = shape.kind === 'object' || shape.kind === 'list';
  const remarks = [
    typeOf(shape),
    isRequired && valueIfEmpty(shape) === undefined && 'required',
    // Its required fields count only once something in it is filled in.
    !isRequired && shape.kind === 'object' && 'left out while it is empty',
    isGroup && shape.fallback !== undefined && `by default ${labelOf(shape.fallback)}`,
  ].filter(Boolean);
  return (
    <>
      <code>{name}</code> {remarks.length > 0 && <small>{remarks.join(', ')}</small>}
    </>
  );
}

function Remarks({ id, shape, path, faults }: FieldProps & { id: string }): VNode {
  return (
    <div id={id} class="field-remarks">
      {faults.has(path) && <p class="fault">{faults.get(path)}</p>}
      {shape.description && <small>{shape.description}</small>}
    </div>
  );
}

function withPart(draft: FieldDraft | undefined, index: number, part: FieldDraft): FieldDraft {
  const parts = [...(draft?.parts ?? [])];
  parts[index] = part;
  return { ...draft, parts };
}

/** The props of the field for one item, property or variant. */
function partOf(
  { draft, onChange, path, faults }: FieldProps,
  index: number,
): Omit<FieldProps, 'name' | 'shape' | 'isRequired'> {
  const change = (part: FieldDraft): void => onChange(withPart(draft, index, part));
  return { draft: draft?.parts?.[index], onChange: change, path: pathTo(path, index), faults };
}

function Single(props: FieldProps): VNode {
  const { shape, draft, onChange, path, faults } = props;
  const id = useId();
  const shared = { id, 'aria-describedby': `${id}-remarks`, 'aria-invalid': faults.has(path) };
  const typed = {
    ...shared,
    value: draft?.text ?? '',
    placeholder: ifEmpty(props),
    spellcheck: false,
    autocomplete: 'off',
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onChange({ text: currentTarget.value }),
  };
  const select = (labels: string[]): VNode => (
    <select
      {...shared}
      value={draft?.chosen ?? ''}
      onChange={({ currentTarget: { value } }) => onChange({ ...draft, chosen: value ? Number(value) : undefined })}
    >
      <option value="">{ifEmpty(props) ?? (props.isRequired ? 'Choose one' : 'Not set')}</option>
      {labels.map((label, index) => (
        <option key={index} value={index}>
          {label}
        </option>
      ))}
    </select>
  );
  return (
    <div class="field">
      <label for={id}>
        <Title {...props} />
      </label>
      {shape.kind === 'choice' && select(shape.options.map(({ label }) => label))}
      {shape.kind === 'variants' && select(shape.variants.map(variantName))}
      {shape.kind === 'number' && <input {...typed} />}
      {(shape.kind === 'text' || shape.kind === 'json') && <textarea {...typed} rows={shape.kind === 'json' ? 3 : 1} />}
      <Remarks {...props} id={`${id}-remarks`} />
      {shape.kind === 'json' && <Schema label={`The schema of ${props.name}`} schema={shape.schema} />}
    </div>
  );
}

function Schema({ label, schema }: { label: string; schema: unknown }): VNode {
  return (
    <details>
      <summary>{label}</summary>
      <Output label={label} text={JSON.stringify(schema ?? {}, null, 2)} />
    </details>
  );
}

function Group({ children, ...props }: FieldProps & { children: ComponentChildren }): VNode {
  const id = useId();
  return (
    <fieldset class="group" aria-describedby={id}>
      <legend>
        <Title {...props} />
      </legend>
      <Remarks {...props} id={id} />
      <div class="stack members">{children}</div>
    </fieldset>
  );
}

function Items(props: FieldProps<ShapeOf<'list'>>): VNode {
  const { name, shape, draft, onChange, isRequired } = props;
  // A list that must be given starts with an item to fill in.
  const items = draft?.parts ?? (isRequired ? [{}] : []);
  return (
    <Group {...props}>
      {items.map((_item, index) => (
        <div key={index} class="item">
          <ArgumentField
            {...partOf(props, index)}
            name={`${name} ${index + 1}`}
            shape={shape.item}
            isRequired={false}
          />
          <Button
            kind="ghost"
            icon="close"
            label={`Remove ${name} ${index + 1}`}
            onClick={() => onChange({ parts: items.toSpliced(index, 1) })}
          />
        </div>
      ))}
      <Button icon="plus" label={`Add an item to ${name}`} onClick={() => onChange({ parts: [...items, {}] })}>
        Add an item
      </Button>
    </Group>
  );
}

/** A constant that must be given is sent without a field. */
const isFixed = ({ isRequired, shape }: Property): boolean => isRequired && isConstant(shape);

function Properties(props: FieldProps<ShapeOf<'object'>>): VNode[] {
  const { properties } = props.shape;
  const hasOthers = !properties.every(isFixed);
  return properties.flatMap((property, index) =>
    hasOthers && isFixed(property) ? [] : <ArgumentField key={property.name} {...partOf(props, index)} {...property} />,
  );
}

function ArgumentField(props: FieldProps): VNode {
  const { shape, draft } = props;
  if (shape.kind === 'list') return <Items {...props} shape={shape} />;
  if (shape.kind === 'object') {
    return (
      <Group {...props}>
        <Properties {...props} shape={shape} />
      </Group>
    );
  }
  const index = draft?.chosen ?? -1;
  const variant = shape.kind === 'variants' ? shape.variants[index] : undefined;
  if (shape.kind !== 'variants') return <Single {...props} />;
  return (
    <div class="stack tight">
      <Single {...props} />
      {variant && (
        <ArgumentField key={index} {...partOf(props, index)} name={`${props.name} value`} shape={variant} isRequired />
      )}
    </div>
  );
}

/** The fields for all of a tool's arguments. */
export function Arguments(given: Pick<FieldProps, 'shape' | 'draft' | 'onChange' | 'faults'>): VNode {
  const props = { ...given, name: 'arguments', isRequired: true, path: '' };
  const { shape } = props;
  if (shape.kind !== 'object') return <ArgumentField {...props} />;
  if (shape.properties.length === 0) return <p class="lead">It takes no arguments.</p>;
  return <Properties {...props} shape={shape} />;
}
