import { markup } from './markup.js';

export const STYLE = markup`
:root { color-scheme: light dark; --line: #8885; --good: #2e9e5b; --bad: #d93636; --quiet: #8882; }
body { font: 15px/1.45 system-ui, sans-serif; margin: 2rem auto; max-width: 1200px; padding: 0 1rem; }
h2 { border-top: 1px solid var(--line); padding-top: 1rem; }
pre, code { font: 12px/1.5 ui-monospace, monospace; }
pre { background: var(--quiet); margin: 0.5rem 0; overflow-x: auto; padding: 0.5rem; }
.problem { border-left: 3px solid var(--bad); white-space: pre-wrap; overflow-wrap: anywhere; }
th { font-weight: 600; padding-right: 1rem; text-align: left; vertical-align: top; white-space: nowrap; }
.stages { display: flex; flex-wrap: wrap; gap: 2px; }
.stages span { border-radius: 3px; font-size: 11px; min-width: 1.9em; padding: 1px 3px; text-align: center; }
.stages .same { background: #2e9e5b30; }
.stages .idle { opacity: 0.5; }
.stages .differs { background: var(--bad); color: white; font-weight: 700; }
.passed { color: var(--good); } .failed { color: var(--bad); }
.costs table { display: block; font-size: 13px; margin: 0.75rem 0; overflow-x: auto; }
.costs caption { font-weight: 700; text-align: left; white-space: nowrap; }
.costs td { padding-right: 1rem; } .costs .number { font-variant-numeric: tabular-nums; text-align: right; }
.tiles { display: flex; flex-wrap: wrap; gap: 1rem; }
figure { margin: 0; } figcaption { font-size: 12px; }
.tile { border-collapse: collapse; }
.tile td { border: 1px solid var(--line); height: 13px; padding: 0; position: relative; width: 13px; }
.tile td:hover { outline: 2px solid CanvasText; }
.tile td:hover::after {
  background: Canvas; border: 1px solid CanvasText; content: attr(data-values); left: 18px;
  font: 12px/1.5 ui-monospace, monospace; padding: 4px 8px; pointer-events: none; position: absolute;
  top: 18px; white-space: pre; z-index: 1;
}
.legend span { border: 1px solid var(--line); display: inline-block; height: 11px; margin: 0 4px 0 12px; width: 11px; }
.near { background: #f5d76e; } .close { background: #f0923c; } .far { background: var(--bad); }
.one-sided { background: #7b61d9; }
.sources { display: grid; gap: 1rem; margin-top: 1rem; grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); }
.sources figure { min-width: 0; } .sources pre { max-height: 28rem; overflow: auto; }
mark { background: #f5d76e60; color: inherit; }
.coverage pre { max-height: 36rem; overflow: auto; } .coverage i { opacity: 0.7; }
mark.unreached { background: #d9363660; } mark.one-way { background: #f0923c80; } mark.unmet { background: #f5d76e40; }
`;
