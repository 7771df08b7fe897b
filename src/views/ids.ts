/** Every command in package.json, less its prefix. */
export const COMMANDS = [
  'freeUpSpace',
  'openDashboard',
  'refresh',
  'optimize',
  'compress',
  'undo',
  'trim',
  'removeMedia',
  'delete',
  'clean',
  'reclaim',
  'keep',
  'unkeep',
  'stopWaiting',
  'openSession',
  'openPicture',
  'savePictures',
  'reveal',
  'groupBy',
  'filterBySize',
  'showMore',
  'snooze',
  'showHistory',
  'showLog',
  'openSettingsFile',
  'toggleAutomaticCare',
  'cleanUpCursor',
] as const;
export type CommandName = (typeof COMMANDS)[number];

export const commandId = (name: CommandName): string => `agentStorage.${name}`;

export const TREE_VIEW = 'agentStorage.sessions';
export const DASHBOARD_VIEW = 'agentStorage.dashboard';
export const MCP_PROVIDER = 'agentStorage.mcp';

/** Every setting in package.json, less its prefix. Each is in gigabytes, and 0 turns its warning off. */
export const THRESHOLDS = ['warnAboveTotalGB', 'warnAboveSessionGB', 'warnAboveGrowthGBPerDay', 'warnBelowFreeDiskGB'] as const;
export type Threshold = (typeof THRESHOLDS)[number];
