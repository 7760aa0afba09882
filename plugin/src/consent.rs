//! Asking before a change that cannot be undone.

use std::io::{IsTerminal, stderr, stdin};

use anyhow::{Result, ensure};

/// Fails at once if the question could not be asked later.
pub(crate) fn check_obtainable(yes: bool, dry_run: bool) -> Result<()> {
    let can_ask = stdin().is_terminal() && stderr().is_terminal();
    ensure!(
        can_ask || yes || dry_run,
        "there is no terminal to ask on, so nothing was changed: give --dry-run to look, or --yes to go ahead"
    );
    Ok(())
}

pub(crate) fn ask(yes: bool) -> Result<()> {
    let question = dialoguer::Confirm::new().with_prompt("Go ahead?").default(false).wait_for_newline(true);
    ensure!(yes || question.interact()?, "nothing was changed");
    Ok(())
}
