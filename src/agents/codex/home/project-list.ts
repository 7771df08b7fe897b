import fs from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { getOrAdd } from '../../../model/collections.ts';
import { reasonOf } from '../../../model/errors.ts';
import { looksLikeId } from '../../../model/session-ids.ts';
import type { Settings } from '../../../model/settings.ts';
import { describeIssue, parseEditedJson } from '../../../system/edited-json.ts';
import { entriesOf, readText, resolvedPath } from '../../../system/files.ts';
import { expandHome, type Host } from '../../../system/host.ts';
import { foldersOfHomes } from './layout.ts';

const NotArray = v.custom<object>(
  (value) => !Array.isArray(value),
  'Invalid type: Expected an object',
);
const SavedKey = v.pipe(
  v.string(),
  v.regex(
    /^saved[-_ ]?sessions$/i,
    'is not "savedSessions", and may be meant to protect something',
  ),
);
const SavedId = v.pipe(v.string(), v.check(looksLikeId, 'is not the id of a session'));
const Home = v.pipe(NotArray, v.record(SavedKey, v.array(SavedId)));
const ProjectListFile = v.strictObject(
  {
    homes: v.pipe(NotArray, v.record(v.string(), Home)),
    $schema: v.optional(v.unknown()),
    version: v.optional(v.literal(1)),
  },
  'is missing, or not a part of a project list',
);

/** File systems may ignore case, and so keeping more is the safe reading. */
const keyOf = (home: string): string => resolvedPath(home).normalize().toLowerCase();

/** What the lists of one folder of homes say of one of them. */
export interface Listed {
  /** Undefined if they leave it out. */
  saved: string[] | undefined;
  /** When the oldest of them was written. */
  written: number;
  fault?: string;
}

type ProjectList =
  { written: number; savedByHome: Map<string, string[]>; fault?: undefined } | { fault: string };

/** The homes that a key names: by a folder's name or by its path, with or without a slash at the end. */
function homesNamedBy(key: string, folders: string[], host: Host): string[] {
  const name = key.trim().replace(/[\\/]+$/, '');
  const expanded = /^~[\\/]/.test(name) ? expandHome(host, name) : name;
  const homes = folders.flatMap((folder) => {
    const home = path.resolve(folder, expanded);
    return keyOf(path.dirname(home)) === keyOf(folder) ? home : [];
  });
  if (homes.length === 0) {
    throw new Error(`"${key}" is not a folder directly in ${folders.join(' or ')}`);
  }
  return homes;
}

function readProjectList(file: string, folders: string[], host: Host): ProjectList {
  try {
    const written = fs.statSync(file).mtimeMs;
    const homes = Object.entries(v.parse(ProjectListFile, parseEditedJson(readText(file))).homes);
    if (homes.length === 0) return { fault: `The project list ${file} is empty` };
    const savedByHome = new Map<string, string[]>();
    for (const [key, home] of homes) {
      for (const root of homesNamedBy(key, folders, host)) {
        getOrAdd(savedByHome, keyOf(root), () => []).push(...Object.values(home).flat());
      }
    }
    return { written, savedByHome };
  } catch (error) {
    return {
      fault: `The project list ${file} cannot be read (${v.isValiError(error) ? describeIssue(error.issues[0]) : reasonOf(error)})`,
    };
  }
}

/** The project lists that the settings name, as they are at one moment. */
export class ProjectLists {
  private readonly byFolder = new Map<string, ProjectList[]>();

  constructor(host: Host, settings: Settings) {
    const named = foldersOfHomes(host, settings).filter(({ projectList }) => projectList);
    for (const [file, entries] of Map.groupBy(named, ({ projectList }) => projectList!)) {
      const folders = entries.map(({ folder }) => folder);
      const list = readProjectList(file, folders, host);
      for (const folder of folders) {
        // Such a list was more likely written for another folder than to give up every home in this one.
        const namesNone =
          list.fault === undefined &&
          !entriesOf(folder).some((root) => list.savedByHome.has(keyOf(root)));
        getOrAdd(this.byFolder, keyOf(folder), () => []).push(
          namesNone
            ? { fault: `The project list ${file} names no folder that is in ${folder}` }
            : list,
        );
      }
    }
  }

  /** Undefined if no list is named for the folder that the home is in. */
  about(root: string): Listed | undefined {
    const lists = this.byFolder.get(keyOf(path.dirname(root)));
    if (!lists) return undefined;
    const readable = lists.filter((list) => list.fault === undefined);
    const entries = readable
      .map((list) => list.savedByHome.get(keyOf(root)))
      .filter((saved) => saved !== undefined);
    return {
      saved: entries.length > 0 ? entries.flat() : undefined,
      written: Math.min(...readable.map((list) => list.written)),
      fault: lists.find((list) => list.fault)?.fault,
    };
  }
}
