import { MINUTE, once } from '../model/collections.ts';
import { type OpenFiles, openFiles } from './open-files.ts';
import { listProcesses, type RunningProcess } from './processes.ts';

/** Its path may have spaces, as in "Program Files". */
export const isNode = (command: string): boolean => /^"?((\/|\w:[\\/]).*[\\/]|\S*[\\/])?node[\w.]*"?\s/i.test(command);

/** One look at what is running. Each part is taken when it is first asked for. */
export class Activity {
  readonly openFiles: () => OpenFiles = once(openFiles);
  private readonly processes = once(listProcesses);

  /** Whether such a process runs. If the system will not say, it does. */
  runs(matches: (process: RunningProcess) => boolean): boolean {
    return this.processes()?.some(matches) ?? true;
  }

  /** Whether a program of one of these names runs, by itself or as a script of Node. */
  runsProgram(...names: string[]): boolean {
    const name = `(${names.join('|')})`;
    const itself = new RegExp(String.raw`^("[^"]*[\\/]|\S*[\\/])?${name}(\.exe)?("|\s|$)`, 'i');
    // On Windows, npm's launcher names the script inside the package.
    const script = new RegExp(String.raw`(^\S+\s+\S*|bin)[\\/]${name}(\.[cm]?js)?("|\s|$)|node_modules[\\/](@[^\\/]+[\\/])?${name}[\\/-]`, 'i');
    return this.runs(({ command }) => itself.test(command) || (isNode(command) && script.test(command)));
  }
}

/** Where an agent gives no signal, this is what "in use" means. */
export const isRecent = (modified: number): boolean => Date.now() - modified < 10 * MINUTE;
