const fs = require('node:fs');
const { isMainThread } = require('node:worker_threads');

// On Linux, maxRSS starts from what the parent had when it forked.
const peak = () =>
  process.platform === 'linux'
    ? /VmHWM:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1]
    : process.resourceUsage().maxRSS;

if (isMainThread) process.on('exit', () => fs.writeSync(2, `\n${peak()}\n`));
