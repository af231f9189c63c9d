import { MASK } from '../../../../libs/sdk';

interface Rule {
  /** Part of every match, and cheap to look for. It must survive JSON escaping. */
  hint: RegExp;
  /** Group 1 is context to keep, and group 2 the secret. No pattern may rescan what it has passed. */
  pattern: RegExp;
  unless?: (secret: string) => boolean;
}

/** `$(DB_PASSWORD)`, `${PASSWORD}`, `{{ .pass }}`, `<password>`, `%s`, or masked already. */
const PLACEHOLDER = /^(\$[({]|\$[A-Z_]+$|\{|<|%[sv]$|\*+$|x{3,}$|\[?redacted\]?$)/i;
const isPlaceholder = (text: string): boolean => PLACEHOLDER.test(text);

/** Each prefix, and what follows it. */
const KEY_FORMATS: readonly [RegExp, RegExp][] = [
  [/A[KS]IA/, /[A-Z0-9]{16}\b/], // AWS
  [/AIza|ya29\.|GOCSPX-/, /[\w-]{28}[\w.-]*/], // Google
  [/gh[pousr]_|github_pat_|npm_/, /[A-Za-z0-9]{22}\w{14}\w*/],
  [/glpat-|glsa_|hv[sb]\.|dckr_pat_/, /[\w-]{20}[\w-]*/], // GitLab, Grafana, Vault, Docker
  [/xox[abeprs]-|xapp-/, /\d[\w-]{10}[\w-]*/], // Slack
  [/hooks\.slack\.com\/services\//, /[\w/]{20}[\w/]*/],
  [/sk-(?:ant|proj|svcacct|admin)-/, /[\w-]{24}[\w-]*/], // Anthropic, OpenAI
  [/sk-|[sr]k_live_|whsec_|AGE-SECRET-KEY-/, /[A-Za-z0-9]{24}[A-Za-z0-9]*/], // OpenAI, Stripe, age
];

const RULES: readonly Rule[] = [
  {
    // Up to its last line or, if that was cut off, as far as the base64 goes.
    hint: /PRIVATE KEY/,
    pattern:
      /()(-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[^-]*(?:-(?!----)[^-]*)*-----END [A-Z0-9 ]{1,40}-----|(?:(?:\s|\\[nr]){1,80}[A-Za-z0-9+/=]{16}[A-Za-z0-9+/=]*)+))/g,
  },
  {
    // The same in base64, as a kubeconfig holds it. A certificate starts the same way.
    hint: /LS0tLS1CRUdJTi/,
    pattern: /()(LS0tLS1CRUdJTi[A-Za-z0-9+/=]*)/g,
    unless: (encoded) => !Buffer.from(encoded, 'base64').includes('PRIVATE KEY'),
  },
  {
    hint: /:\/\/[^\s/]*@/,
    pattern: /(:\/\/[^\s:/"[]*:)([^\s/"]+)(?=@)/g,
    // A port, and then an address further on.
    unless: (password) => isPlaceholder(password) || /^\d+[?#,;']/.test(password),
  },
  {
    hint: /(?:assword|ASSWORD|pwd|Pwd|oken|ecret|[kK]ey)=/,
    pattern:
      /([?&;](?:[pP]assword|PASSWORD|[pP]wd|(?:access_)?token|client_secret|api_?[kK]ey|AccountKey)=)([^\s&;"'\\]+)/g,
    unless: isPlaceholder,
  },
  {
    hint: /[bB]earer |BEARER |[bB]asic /,
    pattern: /(authorization[\\"':=[ ]{1,10}(?:bearer|basic) +)([\w.~+/-]+=*)/gi,
    unless: (word) => /^(token|auth\w*|header|realm=?|scheme)$/i.test(word),
  },
  {
    hint: /[bB]earer |BEARER /,
    pattern: /(bearer +)([\w.~+/-]{8}[\w.~+/-]*=*)/gi,
    // Prose, such as "bearer authentication failed".
    unless: (word) => word.length < 24 && !/\d/.test(word),
  },
  {
    // A JSON Web Token, which is what a service account holds.
    hint: /\.eyJ/,
    pattern: /(^|[^\w-]|\\[nrt])(eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+)/g,
  },
  {
    hint: /ccess_?[kK]ey|ACCESS_KEY/,
    pattern: /(secret_?access_?key[\\"':= ]{1,10})([A-Za-z0-9+/]{40})/gi,
  },
  {
    hint: new RegExp(KEY_FORMATS.map(([prefix]) => prefix.source).join('|')),
    pattern: new RegExp(
      String.raw`(^|[^A-Za-z0-9]|\\[nrt])(${KEY_FORMATS.map(([prefix, rest]) => `(?:${prefix.source})${rest.source}`).join('|')})`,
      'g',
    ),
  },
];

export const CREDENTIAL_HINTS = RULES.map(({ hint }) => hint);

/** Masks private keys, tokens, passwords in URLs and keys of well-known formats. */
export function maskCredentials(text: string): string {
  return RULES.reduce(
    (clean, { hint, pattern, unless }) =>
      hint.test(clean)
        ? clean.replace(pattern, (match, kept: string, secret: string) =>
            unless?.(secret) ? match : kept + MASK,
          )
        : clean,
    text,
  );
}
