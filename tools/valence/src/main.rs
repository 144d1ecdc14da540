//! A small Minecraft 1.20.1 server on Valence, with voxherd's seasons, flowing water and claims.
//!
//! Valence owns the world, in columns of 16 x 384 x 16 blocks. voxherd has a copy of those that are
//! loaded: `land` keeps the two in step as columns come and go, and `herd` as blocks change.

mod blocks;
mod claims;
mod commands;
mod herd;
mod land;
mod players;
mod terrain;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use valence::prelude::*;
use voxherd::Rules;

use crate::claims::Claims;
use crate::herd::Herd;
use crate::land::Land;

/// A Minecraft 1.20.1 server with seasons, flowing water and claims. It saves nothing.
#[derive(Parser)]
struct Args {
    /// Where to listen. Anybody who can reach this can play, and use every command
    #[arg(long, default_value = "127.0.0.1:25565")]
    address: SocketAddr,
    /// Let only players with a Minecraft account join
    #[arg(long)]
    online: bool,
    /// A rule file with the parameter `season` [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
}

fn main() -> ExitCode {
    match run(Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: Args) -> Result<(), Box<dyn std::error::Error>> {
    let built_in = || Rules::parse(include_str!("../rules.toml"));
    let herd = Herd::start(&args.rules.map_or_else(built_in, Rules::load)?)?;
    // Valence only logs that an address is taken, and goes on with nobody able to join.
    std::net::TcpListener::bind(args.address)
        .map_err(|error| format!("cannot listen on {}: {error}", args.address))?;
    let online = ConnectionMode::Online { prevent_proxy_connections: false };
    let connection_mode = if args.online { online } else { ConnectionMode::Offline };
    let frame = (
        despawn_disconnected_clients,
        players::join,
        players::follow,
        players::edit,
        commands::run,
        land::unload,
        land::load,
        herd::tick,
    );
    App::new()
        .insert_resource(NetworkSettings {
            address: args.address,
            connection_mode,
            ..Default::default()
        })
        .insert_resource(Claims::default())
        .insert_non_send_resource(Land::new(herd.blocks.clone()))
        .insert_non_send_resource(herd)
        .add_plugins(DefaultPlugins)
        .add_systems(Startup, land::make_layer)
        .add_systems(PostStartup, move || println!("Listening on {}", args.address))
        .add_systems(Update, frame.chain())
        .run();
    Ok(())
}
