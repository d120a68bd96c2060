import picocolors from 'picocolors';

const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
const isTerminal = process.stdout.isTTY && process.stderr.isTTY && TERM !== 'dumb';

/** Plain when either stream is piped, CI included. */
export const colors = picocolors.createColors(
  !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : Boolean(isTerminal)),
);
