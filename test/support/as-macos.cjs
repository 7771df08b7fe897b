// Loaded into the CLI with --require, so that on Linux it asks lsof and ps as it does on macOS.
const childProcess = require('node:child_process');
const path = require('node:path');

Object.defineProperty(process, 'platform', { value: 'darwin' });
const { execFileSync } = childProcess;
childProcess.execFileSync = (program, ...rest) => execFileSync(path.basename(program), ...rest);
