const NAMES_A_FAULT = /^(\w*(error|exception)|fatal|panic)\b.*:/i;
const LINES_OF_A_TRACE = 100;

/** What a child's stderr says of its end. A stack trace or a usage text often follows the cause. */
export class LastWords {
  private last?: string;
  private fault?: string;
  private linesSinceFault = 0;

  hear(line: string): void {
    if (line.trim() === '') return;
    this.last = line;
    if (NAMES_A_FAULT.test(line)) {
      this.fault = line;
      this.linesSinceFault = 0;
    } else if (++this.linesSinceFault > LINES_OF_A_TRACE) {
      this.fault = undefined;
    }
  }

  get text(): string | undefined {
    const { fault, last } = this;
    return fault === undefined || fault === last ? last : `${fault} … ${last}`;
  }
}
