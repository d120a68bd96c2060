import { NodeKind } from 'assemblyscript';

const OUT_OF_LINE = /\/\* out of line \*\/\s*$/;

/**
 * Inlines every call, so that a helper's constant arguments fold away. AssemblyScript's own way is
 * a decorator on each function, which ESLint and Prettier cannot parse. A comment "out of line"
 * before a function exempts it: a rare case then takes no registers from the usual one.
 */
export default class InlineAll {
  exempt = [];

  afterParse(parser) {
    for (const { statements, text, internalPath } of parser.sources) {
      for (const { kind, range, name } of statements) {
        if (kind !== NodeKind.FunctionDeclaration) continue;
        const before = text.slice(range.start - 40, range.start);
        if (OUT_OF_LINE.test(before)) this.exempt.push(`${internalPath}/${name.text}`);
      }
    }
  }

  afterCompile(module) {
    for (const name of this.exempt) {
      this.binaryen.setPassArgument('no-inline', name);
      module.runPasses(['no-inline']);
    }
    this.binaryen.setAlwaysInlineMaxSize(2 ** 20);
    // One pass goes only five calls deep.
    module.runPasses(['inlining-optimizing', 'inlining-optimizing']);
  }
}
