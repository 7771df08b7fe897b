import type { AgentId } from '../model/inventory.ts';
import type { Agent } from './agent.ts';
import { antigravity } from './antigravity.ts';
import { claudeCode } from './claude-code/agent.ts';
import { claudeDesktop } from './claude-desktop.ts';
import { cline, kilo, roo } from './cline.ts';
import { codex } from './codex/agent.ts';
import { continueDev } from './continue.ts';
import { copilot, copilotCli } from './copilot.ts';
import { cursor } from './cursor/agent.ts';
import { gemini } from './gemini/agent.ts';
import { opencode } from './opencode.ts';
import { windsurf } from './windsurf.ts';

export const AGENTS: Agent[] = [codex, claudeCode, claudeDesktop, cursor, gemini, opencode, copilot, copilotCli, cline, roo, kilo, windsurf, antigravity, continueDev];

export const agentOf = (id: AgentId): Agent => AGENTS.find((agent) => agent.id === id)!;
