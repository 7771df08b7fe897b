// The installed command runs on whatever Node the user has, so this file must parse and run on an old one.
import modules from 'module';

const [major, minor] = process.versions.node.split('.').map(Number);

if (major > 23 || (major === 23 && minor >= 8) || (major === 22 && minor >= 15)) {
  modules.createRequire(__filename)('./main.cjs');
} else {
  console.error(
    `Agent Storage needs Node 22.15 or later, and this is Node ${process.versions.node}.`,
  );
  process.exitCode = 1;
}
