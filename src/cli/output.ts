import { printable } from '../../libs/sdk/call-text';

const COLUMN_GAP = 2;

/** Prints each string as one line. Control characters in it, newlines too, are shown escaped. */
export function print(...lines: string[]): void {
  process.stdout.write(asLines(lines));
}

/** Like `print`, on standard error. */
export function printError(...lines: string[]): void {
  process.stderr.write(asLines(lines));
}

export function warn(text: string): void {
  printError(`warning: ${text}`);
}

/** One line of JSON that is safe on a terminal and parses to the same value. */
export function printJson(value: unknown): void {
  print(JSON.stringify(value));
}

/** Like `print`, for long output: it waits while the reader of a pipe catches up. */
export function printPaced(lines: readonly string[]): Promise<void> {
  return new Promise((resolve) => process.stdout.write(asLines(lines), () => resolve()));
}

export function asLines(lines: readonly string[]): string {
  return lines.map((line) => `${printable(line)}\n`).join('');
}

/** Text of several lines, each behind a bar so that it cannot pass for the command's own output. */
export function quoted(text: string, indent: string): string[] {
  return text
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => (line === '' ? `${indent}|` : `${indent}| ${line}`));
}

/** A message whose first line stands alone, and whose other lines are quoted below it. */
export function headAndQuoted(message: string): string[] {
  const [head = '', ...rest] = message.trimEnd().split('\n');
  return rest.length > 0 ? [head, ...quoted(rest.join('\n'), '  ')] : [head];
}

/** Pads each column to its widest cell. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  }
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]! + COLUMN_GAP))
      .join('')
      .trimEnd(),
  );
}

/** A word that is safe to paste into a shell. A session's id may have come from an alert. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
