import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  type Alias,
  type Node,
} from 'yaml';
import { messageOf, type SourceLocation } from '../../../../libs/sdk';
import type { ConfigDocument } from '../config-document';
import { quote, type Findings } from '../findings';
import type { Path } from '../schema-nodes';

const DEEPEST_NESTING = 64;
const MOST_ALIASES = 1000;
/** How many times the size limit a file may grow to, once its aliases are written out. */
const GROWTH = 2;

/** What comes along with pasted text. The parser's own words for these point elsewhere. */
const PASTED: readonly (readonly [sign: RegExp, cause: string])[] = [
  [/^\s*```/, 'this line is a Markdown code fence'],
  [/^\s*\/[/*]/, 'it cannot hold a comment that starts with "/"'],
  [/(^ *|:)\u00a0/, 'this line has a no-break space where a plain one belongs'],
];

/** The parser's words for a glob, a cron line or a sentence that needed quotes. */
const UNQUOTED: readonly (readonly [sign: RegExp, cause: string])[] = [
  [/^(Alias cannot be|Unexpected alias)/, 'a value that starts with "*" must be in quotes'],
  [
    /^Nested mappings are not allowed/,
    'a value that holds ": " must be in quotes, or the next line is indented too far',
  ],
];

class YamlFault extends Error {
  constructor(
    message: string,
    readonly offset?: number,
  ) {
    super(message);
  }
}

/** Parses JSON too, which is a subset of YAML, so that both get line numbers. */
export function parseYaml(
  text: string,
  file: string,
  fileBytes: number,
  findings: Findings,
): ConfigDocument | undefined {
  const lineCounter = new LineCounter();
  const at = (offset: number | undefined): SourceLocation =>
    offset === undefined ? { file } : { file, line: lineCounter.linePos(offset).line };
  const isJson = /\.json$/i.test(file);

  try {
    const [document, second] = parseAllDocuments(text, {
      lineCounter,
      schema: isJson ? 'json' : 'core',
      merge: !isJson,
      prettyErrors: false,
      logLevel: 'silent',
      // The parser's own check takes quadratic time.
      uniqueKeys: false,
    }).filter(({ contents, errors }) => errors.length > 0 || !isBlank(contents));

    const error = document?.errors[0] ?? document?.warnings.find(({ code }) => /TAG/.test(code));
    if (error) {
      const line = text.split('\n')[lineCounter.linePos(error.pos[0]).line - 1] ?? '';
      const reason =
        PASTED.find(([sign]) => sign.test(line))?.[1] ??
        (isJson ? undefined : UNQUOTED.find(([sign]) => sign.test(error.message))?.[1]) ??
        error.message.replace(/^(Unresolved plain scalar).*/s, 'unquoted text');
      throw new YamlFault(`is not valid ${isJson ? 'JSON' : 'YAML'}: ${reason}.`, error.pos[0]);
    }
    if (second) throw new YamlFault('holds more than one document.', second.range[0]);

    const targets = inspect(document?.contents, fileBytes * GROWTH);
    const find = (path: Path): Found => follow(document?.contents, path, targets);
    return {
      value: document?.toJS({ maxAliasCount: -1 }),
      locate: (...path) => at(find(path).offset),
      spelling: (path) => {
        const { node } = find(path);
        return isScalar(node) ? node.source : undefined;
      },
    };
  } catch (error) {
    const offset = error instanceof YamlFault ? error.offset : undefined;
    findings.refuse(at(offset), 'config_syntax', messageOf(error));
    return undefined;
  }
}

function isBlank(node: unknown): boolean {
  return node === null || (isScalar(node) && node.value === null);
}

/** Refuses repeated keys and runaway aliases before anything is expanded. Gives each alias's target. */
function inspect(root: unknown, largest: number): Map<Alias, Node> {
  const anchors = new Map<string, Node>();
  const sizes = new Map<Node, number>();
  const targets = new Map<Alias, Node>();

  const sizeOf = (node: unknown, depth: number): number => {
    if (!isNode(node)) return 1;
    const fault = (text: string): YamlFault => new YamlFault(text, node.range?.[0]);
    if (depth > DEEPEST_NESTING) throw fault(`is nested more than ${DEEPEST_NESTING} deep.`);

    if (isAlias(node)) {
      const target = anchors.get(node.source);
      const size = target && sizes.get(target);
      if (!target || size === undefined) {
        throw fault(
          `the alias ${quote(`*${node.source}`)} follows no complete anchor. Quote it if it is a glob.`,
        );
      }
      if (targets.set(node, target).size > MOST_ALIASES) {
        throw fault(`has more than ${MOST_ALIASES} aliases.`);
      }
      return size;
    }

    if (node.anchor) anchors.set(node.anchor, node);
    let size = isScalar(node) ? 1 + (node.source?.length ?? 0) : 2;
    if (isSeq(node)) for (const item of node.items) size += sizeOf(item, depth + 1);
    if (isMap(node)) {
      const seen = new Set<string>();
      for (const { key, value } of node.items) {
        if (isScalar(key) && !isMergeKey(key)) {
          const name = String(key.value);
          if (seen.has(name))
            throw new YamlFault(`repeats the key ${quote(name)}.`, key.range?.[0]);
          seen.add(name);
        }
        size += sizeOf(key, depth + 1) + sizeOf(value, depth + 1);
      }
    }
    if (size > largest) throw fault('grows too large once its aliases are expanded.');
    if (node.anchor) sizes.set(node, size);
    return size;
  };

  sizeOf(root, 0);
  return targets;
}

function isMergeKey(key: unknown): boolean {
  return isScalar(key) && key.source === '<<';
}

interface Found {
  /** Absent when the path goes further than the file. */
  node?: unknown;
  offset?: number;
}

function follow(root: unknown, path: Path, targets: ReadonlyMap<Alias, Node>): Found {
  const resolve = (node: unknown): unknown => (isAlias(node) ? targets.get(node) : node);
  const found = (node: unknown, marker: unknown): Found => ({
    node: resolve(node),
    offset: isNode(marker) ? marker.range?.[0] : undefined,
  });

  const child = (parent: unknown, step: string | number): Found | undefined => {
    if (isSeq(parent)) {
      const item = parent.items[Number(step)];
      return item === undefined ? undefined : found(item, item);
    }
    if (!isMap(parent)) return undefined;
    const pair = parent.items.find(({ key }) => isScalar(key) && String(key.value) === `${step}`);
    if (pair) return found(pair.value, pair.key);
    return parent.items
      .filter(({ key }) => isMergeKey(key))
      .map(({ value }) => resolve(value))
      .flatMap((merged) => (isSeq(merged) ? merged.items : [merged]))
      .map((merged) => child(resolve(merged), step))
      .find((inherited) => inherited !== undefined);
  };

  let current = found(root, root);
  for (const step of path) {
    const next = child(current.node, step);
    if (!next) return { offset: current.offset };
    current = next;
  }
  return current;
}
