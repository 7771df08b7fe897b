// The installed command runs on whatever Node the user has, so this file must parse and run on an old one.
import modules from 'module';
import path from 'path';
import v8 from 'v8';

const [major, minor] = process.versions.node.split('.').map(Number);

if (major > 23 || (major === 23 && minor >= 8) || (major === 22 && minor >= 15)) {
  // Beside the code, where only those can change it who can change the code. If that is read-only, Node does without.
  const { status } = modules.enableCompileCache(path.join(__dirname, 'compiled'));
  // The cache gets only what is compiled at first, so that has to be all. `compile-lazily.ts` ends this.
  if (status === modules.constants.compileCacheStatus.ENABLED) v8.setFlagsFromString('--no-lazy');
  modules.createRequire(__filename)('./main.cjs');
} else {
  console.error(`Agent Storage needs Node 22.15 or later, and this is Node ${process.versions.node}.`);
  process.exitCode = 1;
}
