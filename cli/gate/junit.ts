import { XMLBuilder } from 'fast-xml-parser';
import { describeBasis, reportTitle, type TargetReport } from '../../oracle/report.js';
import { verdictOf } from '../../oracle/verdict.js';
import { headline, type Diagnostic } from '../../support/errors.js';
import { summarizeBaselines } from '../costs/baselines.js';
import { summarizeCosts } from '../costs/text.js';
import { summarizeCoverage } from '../terminal/coverage.js';
import { type RecipeResult } from './result.js';

type Element = Record<string, unknown>;

/** XML 1.0 has no way to write most control characters, even escaped. */
function xmlText(text: string): string {
  return text.replace(/(?![\t\n])[\p{Cc}\p{Cs}\ufffe\uffff]/gu, '?');
}

function problemElement(problems: readonly Diagnostic[]): Element {
  const details = problems.map((problem) =>
    [headline(problem), problem.hint ?? ''].join('\n').trim(),
  );
  return {
    '@_type': problems[0].code,
    '@_message': xmlText(problems[0].message.split('\n')[0]),
    '#text': xmlText(details.join('\n\n')),
  };
}

function targetCase(report: TargetReport): Element {
  const { recipe, module, variant, check, costs } = report;
  const problems = verdictOf(report).problems;
  const facts = [
    `module ${module.name}, sha256 ${module.sha256}`,
    ...(check ? [describeBasis(check)] : []),
    ...(variant ? [`variant ${variant.name}: ${check?.verdict}, not bit-exact`] : []),
    ...(check?.shard ? [`shard ${check.shard.index} of ${check.shard.count}, to be joined`] : []),
    ...(check?.partial.map((omission) => `partial: ${omission}`) ?? []),
    ...(check ? summarizeCoverage(check) : []),
    ...(costs ? [`counts: ${summarizeCosts(costs)}`, ...summarizeBaselines(costs)] : []),
  ];
  return {
    '@_classname': recipe,
    '@_name': xmlText(reportTitle(report)),
    ...(problems.length > 0 && { failure: problemElement(problems) }),
    'system-out': xmlText(facts.join('\n')),
  };
}

function suite({ name, outcome, error }: RecipeResult): Element {
  const title = xmlText(name);
  const cases: Element[] = outcome
    ? outcome.targets.map(({ report }) => targetCase(report))
    : [{ '@_classname': title, '@_name': 'recipe', error: problemElement([error.diagnostic]) }];
  return {
    '@_name': title,
    '@_tests': cases.length,
    '@_failures': cases.filter((testCase) => 'failure' in testCase).length,
    '@_errors': Number(!outcome),
    testcase: cases,
  };
}

/** A suite for each recipe, and a case for each of its targets and kernels. */
export function junitXml(results: readonly RecipeResult[]): string {
  return new XMLBuilder({ ignoreAttributes: false, format: true }).build({
    '?xml': { '@_version': '1.0', '@_encoding': 'UTF-8' },
    testsuites: { '@_name': 'splice', testsuite: results.map(suite) },
  });
}
