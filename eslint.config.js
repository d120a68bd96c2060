import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

/** A folder may import only from the folders after it. */
const layers = ['cli', 'recipes', 'oracle', 'splicer', 'emulator', 'corpus', 'ptx', 'support'];

const importDirection = layers.map((layer, index) => {
  const above = [...layers.slice(0, index), 'test', 'bench', 'scripts'];
  const pattern = {
    regex: `^(\\.\\./)+(${above.join('|')})/`,
    message: `Imports point down this list only: ${layers.join(', ')}.`,
  };
  return {
    files: [`${layer}/**/*.ts`],
    rules: { 'no-restricted-imports': ['error', { patterns: [pattern] }] },
  };
});

export default defineConfig(
  { ignores: ['dist', '.*/'] },
  js.configs.recommended,
  typescript.configs.strict,
  typescript.configs.stylistic,
  {
    rules: {
      eqeqeq: 'error',
      'max-lines': ['error', { max: 500, skipBlankLines: true, skipComments: true }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
    },
  },
  {
    files: ['**/*.ts'],
    ignores: ['test/**'],
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-non-null-assertion': 'off' } },
  importDirection,
);
