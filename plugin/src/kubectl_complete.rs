//! kubectl runs a program of this name to complete `kubectl weir`. The plugin beside it does the work.

use std::{
    env, io,
    process::{Command, ExitCode},
};

fn main() -> io::Result<ExitCode> {
    let plugin = env::current_exe()?.with_file_name(format!("kubectl-weir{}", env::consts::EXE_SUFFIX));
    let status = Command::new(plugin).arg("__complete").args(env::args_os().skip(1)).status()?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
