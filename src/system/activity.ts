import { MINUTE, once } from '../model/collections.ts';
import { type OpenFiles, openFiles } from './open-files.ts';
import { listProcesses, type RunningProcess } from './processes.ts';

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
    const program = new RegExp(String.raw`^(\S*node\S*\s+)?("[^"]*[\\/]|\S*[\\/])?(${names.join('|')})(\.exe)?("|\s|$)`, 'i');
    return this.runs(({ command }) => program.test(command));
  }
}

/** Where an agent gives no signal, this is what "in use" means. */
export const isRecent = (modified: number): boolean => Date.now() - modified < 10 * MINUTE;
