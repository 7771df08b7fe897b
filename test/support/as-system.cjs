// Loaded with --require, so that on Linux the product takes the branches of the system that SYSTEM names.
// If ASKED names a file, each program that it starts and each file that it opens with no sharing is noted there.
const childProcess = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const NO_SHARING = 0x10000000;
const note = (line) => process.env.ASKED && fs.appendFileSync(process.env.ASKED, `${line}\n`);

Object.defineProperty(process, 'platform', { value: process.env.SYSTEM });

const { execFileSync } = childProcess;
childProcess.execFileSync = (program, args, options) => {
  note([path.basename(program), ...args].join(' '));
  return program === 'powershell.exe'
    ? execFileSync('ps', ['-axww', '-o', 'pid=', '-o', 'args='], options)
    : execFileSync(path.basename(program), args, options);
};

const { openSync } = fs;
fs.openSync = (file, flags, mode) => {
  if (typeof flags !== 'number' || !(flags & NO_SHARING)) return openSync(file, flags, mode);
  note(`no sharing ${file}`);
  return openSync(file, flags & ~NO_SHARING, mode);
};

// The addon for locks is not built for Linux.
const { dlopen } = process;
process.dlopen = (addon, file, ...rest) => {
  if (!path.basename(file).startsWith('locks-')) return dlopen(addon, file, ...rest);
  addon.exports.tryLock = (descriptor) => {
    const { status } = childProcess.spawnSync('flock', ['-n', '3'], {
      stdio: ['ignore', 'ignore', 'ignore', descriptor],
    });
    if (status !== 0) throw Object.assign(new Error('locked'), { code: 'EAGAIN' });
  };
};
