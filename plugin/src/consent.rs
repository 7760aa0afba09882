//! Asking before a change that cannot be undone.

use std::io::{IsTerminal, stderr, stdin};

use anyhow::{Result, ensure};

/// Fails at once if there is a question, and it could not be asked later. `way_to_look` changes nothing.
pub(crate) fn check_obtainable(is_needless: bool, way_to_look: &str) -> Result<()> {
    let can_ask = stdin().is_terminal() && stderr().is_terminal();
    ensure!(
        can_ask || is_needless,
        "there is no terminal to ask on, so nothing was changed: use {way_to_look} to look, or --yes to go ahead"
    );
    Ok(())
}

pub(crate) fn ask(yes: bool) -> Result<()> {
    let question = dialoguer::Confirm::new().with_prompt("Go ahead?").default(false).wait_for_newline(true);
    ensure!(yes || question.interact()?, "nothing was changed");
    Ok(())
}
