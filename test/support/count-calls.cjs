// Loaded with --require. Prints, as the last line of stderr, how often the call of `fs` that COUNT names was made on a path that matches.
const fs = require('node:fs');

const { name, match } = JSON.parse(process.env.COUNT);
const real = fs[name];
let count = 0;
fs[name] = (...args) => {
  if (new RegExp(match).test(String(args[0]))) count++;
  return real(...args);
};
process.on('exit', () => fs.writeSync(2, `\n${count}\n`));
