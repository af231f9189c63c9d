import { dirname, isAbsolute, join, parse } from 'node:path';
import { type JsonSchema, type Locate, type Specialist } from '../../../../libs/sdk';
import { checkDocument } from '../check-document';
import type { CheckedDocument } from '../config-document';
import { FRONTMATTER } from '../definitions/specialist';
import { Findings, quote, suggestion } from '../findings';
import { toOutputSchema } from '../output-schema';
import { toSpecialist, type SpecialistKeys } from '../to-specialist';
import { Values } from '../values';
import type { ConfigFiles } from './config-files';
import { splitFrontmatter } from './frontmatter';

interface Candidate {
  name: string;
  file: string;
  keys?: CheckedDocument<SpecialistKeys<string>>;
  /** Held back until a roster asks for it: a file that nobody lists stops nothing. */
  findings: Findings;
  /** Markdown with no frontmatter, such as a README. */
  isProse: boolean;
}

/** One `specialists/` folder. Each file, and each output schema, is read once. */
export class SpecialistFiles {
  private readonly candidates = new Map<string, Candidate[]>();
  private readonly loaded = new Map<string, Specialist | undefined>();
  private readonly schemas = new Map<string, JsonSchema | undefined>();

  constructor(
    private readonly directory: string,
    private readonly files: ConfigFiles,
    private readonly findings: Findings,
  ) {
    // All are opened, since a file's frontmatter may give it another name.
    for (const file of files.list(directory, /\.(tmpl|md)$/i, findings)) {
      const candidate = this.open(file);
      const namesakes = this.candidates.get(candidate.name) ?? [];
      this.candidates.set(candidate.name, [...namesakes, candidate]);
    }
  }

  /** In name order. */
  all(): (Specialist | undefined)[] {
    return [...this.candidates.keys()].sort().flatMap((name) => {
      const candidates = this.candidates.get(name) ?? [];
      if (!candidates.every(({ isProse }) => isProse)) return [this.load(name, candidates)];
      for (const { file } of /^readme$/i.test(name) ? [] : candidates) {
        const warning = 'has no frontmatter, so it is not loaded as a specialist.';
        this.findings.warn({ file }, 'config_ignored_file', warning);
      }
      return [];
    });
  }

  /** The specialists that a workload's `specialists:` names, in its order. */
  listed(written: readonly string[], locate: Locate): (Specialist | undefined)[] {
    const names = written.map((name) => name.normalize());
    new Values(locate, this.findings).unique(['specialists'], names);
    return names.map((name, position) => {
      const candidates = this.candidates.get(name);
      if (candidates) return this.load(name, candidates);
      // Its name may be in a file that could not be parsed.
      for (const { keys, isProse, findings } of [...this.candidates.values()].flat()) {
        if (!keys && !isProse) this.findings.add(findings.problems);
      }
      this.findings.refuse(
        locate('specialists', position),
        'roster_unknown_specialist',
        `${this.directory} has no specialist named ${quote(name)}. ${suggestion(name, [...this.candidates.keys()])}`,
      );
      return undefined;
    });
  }

  private open(file: string): Candidate {
    const { name: stem, ext } = parse(file);
    const findings = new Findings();
    const candidate: Candidate = { name: stem.normalize(), file, findings, isProse: false };
    const text = this.files.text(file, findings);
    if (text === undefined) return candidate;

    const parts = splitFrontmatter(text);
    if (typeof parts === 'string') {
      const problem =
        parts === 'absent'
          ? 'must open with a line of "---", followed by its frontmatter.'
          : 'has no second line of "---" to end its frontmatter.';
      findings.refuse({ file, line: 1 }, 'config_syntax', problem);
      return { ...candidate, isProse: parts === 'absent' && ext.toLowerCase() === '.md' };
    }
    const document = this.files.parse(parts.frontmatter, file, findings);
    if (!document) return candidate;

    const keys = checkDocument<SpecialistKeys<string>>(FRONTMATTER, document, findings);
    const name = (keys.value.name ?? stem).normalize();
    const value = { ...keys.value, name, prompt: parts.body };
    return { ...candidate, name, keys: { ...keys, value } };
  }

  private load(name: string, candidates: readonly Candidate[]): Specialist | undefined {
    if (this.loaded.has(name)) return this.loaded.get(name);
    const real = candidates.filter(({ isProse }) => !isProse);
    const [specialist] = (real.length > 0 ? real : candidates).map((candidate, position, all) => {
      const { file, keys, findings } = candidate;
      this.findings.add(findings.problems);
      if (position > 0) {
        const problem = `the name ${quote(name)} is taken by ${all[0]?.file}.`;
        this.findings.refuse(keys?.locate('name') ?? { file }, 'roster_duplicate_name', problem);
      }
      return (
        keys && toSpecialist(keys, (path) => this.schema(path, file, keys.locate), this.findings)
      );
    });
    this.loaded.set(name, specialist);
    return specialist;
  }

  private schema(path: string, from: string, locate: Locate): JsonSchema | undefined {
    const file = join(dirname(from), path.replaceAll('\\', '/'));
    const refuse = (text: string): undefined =>
      new Values(locate, this.findings).refuse(['output_schema'], text);
    if (isAbsolute(path)) return refuse('must be a path relative to this file.');
    if (!/\.(json|ya?ml)$/i.test(path)) return refuse('must name a .json, .yaml or .yml file.');

    if (!this.schemas.has(file)) {
      if (!this.files.stat(file)) {
        return refuse(`names ${file}, which does not exist. The path is relative to this file.`);
      }
      const document = this.files.document(file, this.findings);
      this.schemas.set(file, document && toOutputSchema(document, this.findings));
    }
    return this.schemas.get(file);
  }
}
