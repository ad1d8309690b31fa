// A word such as "latest" or "news" is as often about the code at hand, so none counts alone.

const NOT_OURS = String.raw`(?! (of|in|di|del|della|nel) (this|my|our|the (file|code|repo\w*|branch)|quest[oa]|mi[oa]|nostr[oa]|file|codice|progetto)\b)`;
const NOW = `(today|tonight|tomorrow|yesterday|right now|this (week|month|year)|oggi|stasera|domani|ieri|adesso|questa settimana|quest'anno)`;
const CHANGING = `(weather|forecast|news|headlines|price|exchange rate|meteo|che tempo fa|notizie|prezzo|quotazione|tasso di cambio)`;

const ASKS_TO_SEARCH = phrases(
  String.raw`(search|check|browse) (on )?(the (web|internet)|online)(?= (for|to|and|about|what|how|if|whether)\b|[.,:;?!]|$)`,
  String.raw`look (\S+ ){0,4}up (\S+ ){0,4}(online|on the (web|internet))|google (it|this|that)`,
  String.raw`(cerca\w*|controlla|verifica|ricerca) (\S+ ){0,4}(sul web|nel web|online|su internet|in rete|su google)`,
);
const NAMES_A_RELEASE = phrases(
  String.raw`(latest|newest|most recent|current (stable|lts)) (\S+ ){0,2}(versions?|releases?|lts)${NOT_OURS}`,
  `(ultim[ae] (version[ei]|release)|version[ei] più recent[ei]|ultimo rilascio)${NOT_OURS}`,
  String.raw`(what's|what is) new in (?!(this|my|our|the)\b)\S+|novità (di|in|su) (?!quest)\S+`,
);
const ASKS_OF_THE_WORLD = phrases(
  `${CHANGING}\\b.{0,60}\\b${NOW}|${NOW}\\b.{0,60}\\b${CHANGING}`,
  `(latest|recent|current|ultime) (${CHANGING}|pricing|cves?|advisories)|(prezzo|quotazione) attuale`,
  `who (won|is the current)|chi ha vinto|chi è l'attuale|(released|out|available) yet|è (già )?(uscit|stat[oa] rilasciat)[oa]`,
);
const IS_A_CHANGE =
  /^(please |per favore )?(add|fix|write|make|build|create|implement|refactor|rename|remove|test|aggiungi|correggi|scrivi|crea|implementa|rinomina|rimuovi|sistema)\b/;

/** Whether a request, in English or Italian, asks for facts that a model's training would not have. */
export function needsFreshFacts(request: string): boolean {
  const words = request
    .replace(/```.*?(```|$)|`[^`\n]*`/gs, " ")
    .normalize()
    .toLowerCase()
    .replaceAll("’", "'")
    .replace(/\s+/g, " ")
    .trim();
  if (ASKS_TO_SEARCH.test(words) || NAMES_A_RELEASE.test(words)) return true;
  return !IS_A_CHANGE.test(words) && ASKS_OF_THE_WORLD.test(words);
}

/** Not `\b`, which takes an accented letter for the end of a word. */
function phrases(...patterns: string[]): RegExp {
  return new RegExp(`(?<![\\p{L}\\p{N}_])(${patterns.join("|")})(?![\\p{L}\\p{N}_])`, "u");
}
