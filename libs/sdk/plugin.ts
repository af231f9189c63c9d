/** Where a plugin stands among the others of its kind. Order never comes from import order. */
export interface Placement {
  name: string;
  before?: readonly string[];
  after?: readonly string[];
}

export type PluginClass<Contract> = new (...dependencies: never[]) => Contract;

export interface ExtensionPoint<Contract, Options extends { name: string }> {
  (options: Options): (plugin: PluginClass<Contract>) => void;
  /** Names the extension point in messages. */
  readonly kind: string;
  /** The methods that every plugin of this kind must have. */
  readonly methods: readonly string[];
  /** What is wrong with a plugin's options, each as the end of a sentence about the plugin. */
  faultsIn(options: Options): string[];
  optionsOf(plugin: object): Options | undefined;
}

/** Makes the class decorator that marks an ordinary Nest provider as a plugin of one kind. */
export function defineExtensionPoint<Contract, Options extends { name: string }>(
  kind: string,
  methods: readonly (keyof Contract & string)[] = [],
  faultsIn: (options: Options) => string[] = () => [],
): ExtensionPoint<Contract, Options> {
  // A registered symbol, so a plugin that resolves its own copy of the package is still found.
  const key = Symbol.for(`nestjs-mast.${kind}`);
  const decorator =
    (options: Options) =>
    (plugin: PluginClass<Contract>): void => {
      // Marked even with no options, so that it is refused and not overlooked.
      Reflect.set(plugin.prototype as object, key, options ?? {});
    };
  const optionsOf = (plugin: object): Options | undefined =>
    key in plugin ? (Reflect.get(plugin, key) as Options) : undefined;
  return Object.assign(decorator, { kind, methods, faultsIn, optionsOf });
}

export interface Plugin<Contract, Options> {
  options: Options;
  instance: Contract;
}

/** Finds the plugins of one kind in the application. Call it in `onModuleInit` or later. */
export abstract class Plugins {
  /** In `before`/`after` order. Throws on a malformed plugin, a duplicate or unknown name, or a cycle. */
  abstract of<Contract, Options extends Placement>(
    point: ExtensionPoint<Contract, Options>,
  ): Plugin<Contract, Options>[];
}
