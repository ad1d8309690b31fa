import type { Delivery } from "../core/event.js";
import { type Where } from "./options.js";
export interface Told {
    run: string;
    delivery: Delivery;
}
/** Gives words to the agent of a run that is at work. It throws if the run's work is over. */
export declare function tell(reference: string, text: string, where?: Where): Promise<Told>;
