import type { Route } from '../src/model/dashboard-protocol.ts';
import './dashboard.css';
import { FreeDialog } from './free-dialog.ts';
import { host, page } from './host.ts';
import { OverviewPage } from './overview-page.ts';
import { SessionPage } from './session-page.ts';
import { followTheme } from './theme.ts';

const overview = new OverviewPage();
const session = new SessionPage();
const freeDialog = new FreeDialog();
/** Where the overview was left, to come back to. */
let left = { scroll: 0, focus: null as Element | null };

const load = (): Promise<void> => (overview.element.hidden ? session.load() : overview.load());

async function go(route: Route): Promise<void> {
  const wasOnOverview = !overview.element.hidden;
  if (wasOnOverview) left = { scroll: window.scrollY, focus: document.activeElement };
  overview.element.hidden = route.page === 'session';
  session.element.hidden = route.page !== 'session';
  if (route.page === 'session') session.open(route.key);
  else if (!wasOnOverview) (left.focus as HTMLElement | null)?.focus({ preventScroll: true });
  window.scrollTo(0, route.page === 'session' ? 0 : left.scroll);
  if (route.page === 'free') void freeDialog.open();
  else freeDialog.element.close();
  await load();
  document.body.dataset.ready ??= String(Date.now());
}

page.changed = () => void load();
page.go = (route) => void go(route);
page.progress = (label, fraction) => freeDialog.progress(label, fraction);

followTheme();
session.element.hidden = true;
document.body.append(overview.element, session.element, freeDialog.element);
void host.ready().then(go);
